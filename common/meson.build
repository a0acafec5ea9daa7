common_sources = files(
  'arena.c', 'fd.c', 'idle.c', 'job.c', 'log.c', 'message.c', 'path.c', 'remove.c', 'signals.c', 'text.c', 'wire.c',
)

common = declare_dependency(
  include_directories: top,
  link_with: static_library('common', common_sources, include_directories: top, gnu_symbol_visibility: 'hidden'),
)

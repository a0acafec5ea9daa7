executable(
  'exec-by', 'exec_by.c',
  dependencies: dependency('threads'), override_options: probe_options, install: true, install_dir: probe_dir,
)

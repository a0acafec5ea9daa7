fuse = declare_dependency(dependencies: dependency('fuse3', version: '>=3.10'), compile_args: '-DFUSE_USE_VERSION=35')
if not cc.has_header_symbol('fuse_lowlevel.h', 'FUSE_CAP_PASSTHROUGH', dependencies: fuse, args: '-D_FILE_OFFSET_BITS=64')
  message('This libfuse is older than 3.17: sharefs is built without -o passthrough')
endif

sharefs_filter = custom_target(
  output: 'filter.inc',
  capture: true,
  command: [
    executable(
      'make-filter', 'core/make_filter.c',
      dependencies: dependency('libseccomp', native: true),
      native: true,
      override_options: ['b_sanitize=none', 'b_coverage=false'],
    ),
    host_machine.cpu_family(),
  ],
)

sharefs_dependencies = [common, fuse, dependency('threads')]
sharefs_core = declare_dependency(
  link_with: static_library(
    'sharefs',
    sharefs_filter,
    'core/attributes.c', 'core/confine.c', 'core/contents.c', 'core/files.c', 'core/handle.c', 'core/listing.c',
    'core/lookup.c', 'core/names.c', 'core/node.c', 'core/serve.c',
    dependencies: sharefs_dependencies,
  ),
  dependencies: sharefs_dependencies,
)

executable(
  'sharefs',
  'storage/group.c', 'storage/main.c', 'storage/options.c', 'storage/passthrough.c', 'storage/policy.c',
  'storage/privilege.c', 'storage/withheld.c',
  dependencies: sharefs_core,
  install: true,
)
# mount(8) does not look in /usr/local, and its fallback, mount.fuse, takes setuid= for an option of its own.
install_symlink(
  'mount.fuse.sharefs',
  pointing_to: bindir / 'sharefs',
  install_dir: get_option('prefix') == '/usr/local' ? '/sbin' : get_option('sbindir'),
)

workspace_pattern_source = files('workspace/pattern.c')
workspace_syntax_source = files('workspace/git_syntax.c')
executable(
  'hakurei-workspace',
  workspace_pattern_source,
  workspace_syntax_source,
  'workspace/aliases.c', 'workspace/changes.c', 'workspace/doubt.c', 'workspace/git_files.c', 'workspace/guard.c',
  'workspace/main.c', 'workspace/notifier.c', 'workspace/pointers.c', 'workspace/policy.c',
  'workspace/repositories.c', 'workspace/scan.c', 'workspace/watch.c',
  dependencies: sharefs_core,
  install: true,
  install_dir: libexecdir,
)

executable(
  'hsu', 'hsu.c',
  include_directories: top,
  pie: true,
  link_args: static_link_args,
  override_options: static_options,
  install: true,
  install_mode: get_option('setuid') ? ['rwsr-xr-x', 0, 0] : 'rwxr-xr-x',
)

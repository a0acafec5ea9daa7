jansson = dependency('jansson')
acl = dependency('libacl')

# Each subfolder with a meson.build adds to these.
manager_sources = files(
)
manager_dependencies = [common, jansson, acl]

subdir('desktop')
subdir('network')
subdir('workspace')

manager = declare_dependency(
  link_with: static_library('manager', manager_sources + common_sources, dependencies: manager_dependencies),
  dependencies: manager_dependencies,
)

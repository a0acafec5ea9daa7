jansson = dependency('jansson')
acl = dependency('libacl')

# Each subfolder with a meson.build adds to these.
manager_sources = files(
  'commands/about.c', 'commands/command.c', 'commands/describe.c', 'commands/doctor.c', 'commands/enroll.c',
  'commands/enter.c', 'commands/exec.c', 'commands/exec_filesystem.c', 'commands/exec_system.c',
  'commands/exec_workspaces.c', 'commands/flags.c', 'commands/help.c',
  'commands/install.c', 'commands/kill.c', 'commands/list.c', 'commands/ps.c', 'commands/remove.c',
  'commands/run.c', 'commands/show.c',
  'config/check.c', 'config/load.c', 'config/read.c', 'config/rules.c', 'config/schema.c', 'config/syntax.c',
  'config/write.c',
  'grants/acl.c', 'grants/file.c', 'grants/grant.c', 'grants/ledger.c', 'grants/lent.c',
  'launch/children.c', 'launch/hsu.c', 'launch/launch.c', 'launch/supervise.c',
  'plan/container.c', 'plan/entry.c', 'plan/plan.c', 'plan/print.c',
  'state/record.c', 'state/sample.c', 'state/store.c',
  'host.c', 'hsurc.c',
)
manager_dependencies = [common, jansson, acl]

subdir('apps')
subdir('desktop')
subdir('doctor')
subdir('network')
subdir('workspace')

manager = declare_dependency(
  link_with: static_library('manager', manager_sources, dependencies: manager_dependencies),
  dependencies: manager_dependencies,
)

executable('hakurei', 'main.c', dependencies: manager, install: true)

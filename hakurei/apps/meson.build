manager_sources += files(
  'app.c', 'desktop_entry.c', 'files.c', 'homes.c', 'installed.c', 'launcher.c', 'lend.c', 'menu.c', 'places.c',
  'profile.c', 'profile_keys.c', 'program.c', 'reach.c', 'start.c', 'uri.c',
)

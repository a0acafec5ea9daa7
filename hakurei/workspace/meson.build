manager_sources += files('patterns.c', 'start.c')

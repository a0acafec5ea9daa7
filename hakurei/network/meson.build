manager_sources += files('checks.c', 'host_rule.c', 'network.c')

unit_tests += {
  'bus-address': {'sources': files('bus_address.c'), 'dependencies': [manager]},
  'bus-policy': {'sources': files('bus_policy.c'), 'dependencies': [manager]},
  'relay': {'sources': files('relay.c') + relay_sources},
}

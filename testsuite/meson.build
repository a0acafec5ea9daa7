cmocka = dependency('cmocka')

# Each area adds to these: name -> {'sources': […], 'dependencies': […]}.
unit_tests = {}
# Probes run inside containers, where no sanitizer runtime is mounted.
probe_dir = '/opt/test-helper/bin'
probe_options = ['b_sanitize=none', 'b_coverage=false']

foreach area : ['core', 'desktop', 'network', 'sharefs']
  subdir('unit' / area)
  subdir('probes' / area)
endforeach

foreach name, unit : unit_tests
  test(name, executable(
    'test-' + name, unit['sources'],
    dependencies: [cmocka, common] + unit.get('dependencies', []),
    c_args: '-Wno-unused-parameter',
  ), protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'})
endforeach

if get_option('fuzz')
  subdir('fuzz')
endif

foreach name : ['fault', 'filter', 'report']
  executable(name, name + '.c', override_options: probe_options, install: true, install_dir: probe_dir)
endforeach

if host_machine.cpu_family() == 'x86_64'
  executable(
    'filter32', 'filter.c',
    # Debian keeps the kernel's x86 headers, which serve both word sizes, under the 64-bit name.
    c_args: ['-m32', '-idirafter', '/usr/include/x86_64-linux-gnu'],
    link_args: ['-m32', '-static'],
    override_options: probe_options + ['b_pie=false'], install: true, install_dir: probe_dir,
  )
endif

executable('owner', 'owner.c', override_options: probe_options, install: true, install_dir: probe_dir)

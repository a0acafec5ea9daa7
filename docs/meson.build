scdoc = find_program('scdoc', native: true, required: false)
if not scdoc.found()
  warning('The man pages need scdoc, and are left out')
  subdir_done()
endif

foreach page : ['hakurei.1', 'hakurei-config.5', 'hsurc.5', 'hsu.8', 'sharefs.8']
  custom_target(
    input: page + '.scd', output: page, command: scdoc, feed: true, capture: true,
    install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach
install_symlink('mount.fuse.sharefs.8', pointing_to: 'sharefs.8', install_dir: get_option('mandir') / 'man8')

if get_option('bench').disabled()
  subdir_done()
endif

subdir('write')
subdir('bindings')
subdir('read')
subdir('scale')

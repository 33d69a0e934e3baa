if bench_wanted.disabled()
  subdir_done()
endif

subdir('write')
subdir('bindings')
subdir('read')
subdir('scale')

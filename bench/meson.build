if bench_wanted.disabled()
  subdir_done()
endif

bench_programs = []
subdir('write')
subdir('bindings')
subdir('compression')
subdir('read')
subdir('scale')
subdir('tables')
subdir('geant4')
alias_target('benchmarks', bench_programs)

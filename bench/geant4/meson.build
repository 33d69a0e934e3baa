if hlog_geant4_dep.found()
  bench_programs += executable('hlog-bench-geant4', 'main.cpp', dependencies: hlog_geant4_dep, kwargs: on_demand)
endif

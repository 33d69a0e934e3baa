scale_dep = declare_dependency(
  include_directories: include_directories('..'),
  link_with: static_library('scale', 'compact_file.cpp', 'lookups.cpp', 'measure.cpp', 'shared_survey.cpp', dependencies: sim_dep, kwargs: on_demand),
  dependencies: sim_heap_dep,
)
bench_programs += executable('hlog-scale', 'main.cpp', 'unclosed.cpp', dependencies: [scale_dep, tool_common_dep], kwargs: on_demand)
bench_programs += executable('hlog-restart', 'restart_main.cpp', dependencies: [hlog_mpi_dep, tool_common_dep], kwargs: on_demand)

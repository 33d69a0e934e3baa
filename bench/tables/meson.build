bench_programs += executable(
  'hlog-bench-tables',
  'main.cpp',
  dependencies: [hlog_convert_dep, fmt_dep],
  kwargs: on_demand,
)

bench_programs += executable(
  'hlog-bench-compression',
  'main.cpp',
  dependencies: [hlog_convert_dep, fmt_dep, zstd_dep],
  kwargs: on_demand,
)

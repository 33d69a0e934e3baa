bench_programs += executable('hlog-bench-read', 'main.cpp', dependencies: [hlog_dep, fmt_dep], kwargs: on_demand)

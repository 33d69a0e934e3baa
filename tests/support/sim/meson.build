# Simulated ranks and a simulated disk, for the tests and the benchmarks. Start at job.hpp.
sim_include = include_directories('../..')
# UBSan is for hlog's code. In these large tests it would add a third to the time to compile.
sim_args = cxx.get_supported_arguments('-fno-sanitize=undefined')
sim_dep = declare_dependency(
  include_directories: sim_include,
  compile_args: sim_args,
  link_with: static_library(
    'sim',
    ['backend.cpp', 'disk.cpp', 'image.cpp', 'job.cpp', 'network.cpp', 'scheduler.cpp', 'workers.cpp'],
    include_directories: sim_include,
    cpp_args: sim_args,
    dependencies: hlog_internal_dep,
    kwargs: on_demand,
  ),
  dependencies: hlog_internal_dep,
)

# Also replaces operator new; see heap.hpp.
sim_heap_dep = declare_dependency(sources: files('heap.cpp'), dependencies: sim_dep)

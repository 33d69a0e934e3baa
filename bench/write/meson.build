write_bench_sources = files('hlog.cpp', 'main.cpp', 'method.cpp', 'mpiio.cpp', 'raw.cpp', 'tracks.cpp')
write_bench_deps = [hlog_mpi_dep, cli11_dep, fmt_dep, threads_dep]

# Each peer's source file and libraries. They must be built on the MPI that this build uses.
peers = {
  'adios2.cpp': ['adios2_c_mpi', 'adios2_c'],
  'hdf5.cpp': ['hdf5'],
  'mcpl.cpp': ['mcpl'],
  'pnetcdf.cpp': ['pnetcdf'],
}
peers_prefix = get_option('bench_peers')
if peers_prefix != ''
  write_bench_deps += declare_dependency(
    compile_args: ['-isystem', peers_prefix / 'include', '-DADIOS2_USE_MPI'],
  )
  foreach source, libraries : peers
    if import('fs').exists(peers_prefix / 'lib' / 'lib@0@.so'.format(libraries[0]))
      write_bench_sources += files(source)
      foreach name : libraries
        write_bench_deps += cxx.find_library(name, dirs: peers_prefix / 'lib')
      endforeach
    endif
  endforeach
endif

# Compiled apart, no writer's code affects how another's is optimised.
write_bench = executable(
  'hlog-bench-write',
  write_bench_sources,
  dependencies: write_bench_deps,
  cpp_args: '-DHLOG_SAMPLE_TRACKS="@0@"'.format(meson.project_source_root() / 'examples/data/openmc_tracks.npy'),
  override_options: 'unity=off',
  kwargs: on_demand,
)

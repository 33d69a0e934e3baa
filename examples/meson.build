mpi_program_dep = declare_dependency(
  link_with: static_library(
    'mpi-program',
    'mpi_program.cpp',
    dependencies: [tool_common_dep, hlog_mpi_dep],
  ),
  dependencies: [tool_common_dep, hlog_mpi_dep],
)

hlog_slab = executable(
  'hlog-slab',
  'slab/physics.cpp',
  'slab/simulate.cpp',
  link_with: static_library('slab-main', 'slab/main.cpp', dependencies: mpi_program_dep, kwargs: unoptimised),
  dependencies: mpi_program_dep,
  kwargs: installed_program,
)
hlog_replay = executable(
  'hlog-replay',
  'replay/replay.cpp',
  link_with: static_library('replay-main', 'replay/main.cpp', dependencies: mpi_program_dep, kwargs: unoptimised),
  dependencies: [mpi_program_dep, hlog_convert_dep],
  kwargs: installed_program,
)
if hlog_slab.found()
  install_man('slab/hlog-slab.1', 'replay/hlog-replay.1')
  install_data('data/openmc_tracks.npy', 'data/README.md', install_dir: get_option('datadir') / 'hlog')
endif

quickstart = executable('quickstart', 'quickstart.cpp', dependencies: hlog_mpi_dep, kwargs: for_tests)
second_stage = executable('second_stage', 'second_stage.cpp', dependencies: hlog_mpi_dep, kwargs: for_tests)

# The guides' code, which the tests run.
if not tests_wanted.disabled()
  subdir('c')
  subdir('fortran')
endif

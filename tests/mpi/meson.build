if not mpi_dep.found()
  subdir_done()
endif

dl_dep = cxx.find_library('dl', required: false)
histories_dep = declare_dependency(
  include_directories: test_include,
  link_with: static_library(
    'mpi-histories',
    'histories.cpp',
    include_directories: test_include,
    dependencies: hlog_dep,
    kwargs: for_long_tests,
  ),
  dependencies: hlog_mpi_dep,
)
mpi_tests = executable(
  'mpi-tests',
  'cluster_test.cpp',
  'failure_test.cpp',
  'finalize_test.cpp',
  'independence_test.cpp',
  'io_test.cpp',
  'large_test.cpp',
  'main.cpp',
  'opening_test.cpp',
  'platform_test.cpp',
  'shim.cpp',
  'shim_system.cpp',
  'tally_test.cpp',
  'world.cpp',
  'writing_test.cpp',
  cpp_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  dependencies: [histories_dep, doctest_dep, threads_dep, dl_dep],
  export_dynamic: true,
  kwargs: for_long_tests,
)
kill_subject = executable('kill-subject', 'kill_subject.cpp', dependencies: histories_dep, kwargs: for_tests)
broken_mpi = shared_module('broken-mpi', 'broken_mpi.cpp', dependencies: mpi_dep, kwargs: for_tests)
yield_when_idle = shared_module(
  'yield-when-idle',
  'yield_when_idle.cpp',
  cpp_args: '-fno-sanitize=all',  # The launcher loads it too.
  link_args: '-fno-sanitize=all',
  dependencies: dl_dep,
  kwargs: for_tests,
)

launch = find_program(mpiexec[0])
launch_args = []
foreach at : range(1, mpiexec.length())
  launch_args += mpiexec[at]
endforeach
everyday = '--test-suite-exclude=large,small disk,whole-file locks'

foreach variant, variant_env : mpi_variants
  env = variant_env + (is_open_mpi ? {} : {'LD_PRELOAD': yield_when_idle.full_path()})
  common = {'suite': 'mpi', 'is_parallel': false, 'timeout': 600}

  # Ranks, hosts and thread level. The first job is also the one that runs under the sanitizers.
  jobs = [['4', '2', 'multiple'], ['3', '1', 'funneled']]
  if variant == 'mpich'
    jobs += [['1', '1', 'multiple'], ['2', '1', 'serialized'], ['8', '1', 'single']]
  endif
  foreach job : jobs
    test(
      '@0@-ranks-@1@-hosts-@2@'.format(job[0], job[1], variant),
      launch,
      args: [launch_args, '-n', job[0], mpi_tests, job, everyday],
      env: env + {'MPIR_CVAR_NUM_CLIQUES': job[1], 'ASAN_OPTIONS': 'detect_leaks=0'},  # MPI leaks.
      depends: yield_when_idle,
      kwargs: common + {'suite': job == jobs[0] ? ['mpi', 'sanitized'] : 'mpi'},
    )
  endforeach

  two_ranks = ['-n', '2', mpi_tests, '2', '1', 'single']
  test(
    'full-disk-' + variant,
    find_program('on_small_disk.sh'),
    args: [mpiexec, two_ranks, '--test-suite=small disk'],
    env: env,
    depends: yield_when_idle,
    kwargs: common,
  )
  if variant == 'ompio'
    test(
      'whole-file-locks',
      launch,
      args: [launch_args, two_ranks, '--test-suite=whole-file locks'],
      env: env + {'OMPI_MCA_fs_ufs_lock_algorithm': '2'},
      kwargs: common,
    )
  elif variant == 'mpich'
    test(
      'over-4-gib',
      launch,
      args: [launch_args, two_ranks, '--test-suite=large'],
      env: variant_env,
      kwargs: common + {'suite': 'large'},
    )
  endif

  if variant in main_mpi_variants
    test(
      'kill-' + variant,
      test_python,
      args: [pytest_args, '-s', files('test_kill.py')],
      env: env + {'HLOG_KILL_SUBJECT': kill_subject.full_path(), 'HLOG_SLAB': hlog_slab.full_path(), 'HLOGDUMP': hlogdump.full_path()},
      depends: [kill_subject, hlog_slab, hlogdump, yield_when_idle],
      kwargs: common,
    )
  endif
  test(
    'hlogdoctor-' + variant,
    test_python,
    args: [pytest_args, files('test_doctor.py')],
    env: env + {'HLOGDOCTOR': hlogdoctor.full_path(), 'HLOG_BROKEN_MPI': broken_mpi.full_path()},
    depends: [hlogdoctor, broken_mpi, yield_when_idle],
    kwargs: common,
  )
endforeach

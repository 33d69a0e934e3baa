# It builds everything afresh, so it needs all that can be built.
cmake = find_program('cmake', required: false)
if not (mpi_dep.found() and has_fortran and hlog_python.length() > 0 and cmake.found())
  subdir_done()
endif

test(
  'install',
  python,
  args: [pytest_args, files('test_install.py')],
  env: mpi_env + {'MPI_PACKAGE': get_option('mpi_package')},
  suite: 'install',
  is_parallel: false,
  timeout: 1800,
)

# It builds everything afresh, so it needs all that can be built.
cmake = find_program('cmake', required: false)
if not (mpi_dep.found() and has_fortran and hlog_python.length() > 0 and cmake.found() and hlog_slab.found())
  subdir_done()
endif

build_options = []
foreach name : ['optimization', 'debug', 'b_ndebug', 'werror']
  build_options += '-D@0@=@1@'.format(name, get_option(name))
endforeach

test(
  'install',
  python,
  args: [pytest_args, files('test_install.py', 'test_release.py')],
  env: mpi_env + open_mpi_env + {
    'BUILD_OPTIONS': ' '.join(build_options),
    'MPI_PACKAGE': get_option('mpi_package'),
    'HLOGDUMP': hlogdump.full_path(),
    'HLOG_SLAB': hlog_slab.full_path(),
    'HLOG_PYTHON': python_path,
  },
  depends: [hlogdump, hlog_slab, hlog_python],
  suite: 'install',
  is_parallel: false,
  timeout: 1800,
)

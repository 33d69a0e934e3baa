test(
  'c-api',
  executable('c-test', 'c_test.cpp', dependencies: serial_test_dep, kwargs: for_tests),
  suite: ['serial', 'bindings'],
  timeout: 120,
)

# The tests find each of these programs under its name in the environment, if it could be built.
binding_programs = {
  'SAME_CPP': executable('same-cpp', 'same/same.cpp', dependencies: hlog_dep, kwargs: for_tests),
  'SAME_C': executable('same-c', 'same/same.c', dependencies: hlog_dep, kwargs: for_tests),
  'C_READ': c_read_example,
  'C_CHECK': c_check_example,
}
if hlogdump.found()
  binding_programs += {'HLOGDUMP': hlogdump}
endif
if mpi_dep.found()
  binding_programs += {
    'SAME_C_MPI': executable('same-c-mpi', 'same/same.c', c_args: '-DWITH_MPI', dependencies: hlog_mpi_dep, kwargs: for_tests),
    'MPI_REFUSAL': executable('mpi-refusal', 'mpi_refusal.c', dependencies: hlog_mpi_dep, kwargs: for_tests),
    'C_WRITE': c_write_example,
  }
endif
if has_fortran
  binding_programs += {
    'SAME_FORTRAN': executable('same-fortran', 'same/same.F90', dependencies: hlog_fortran_dep, kwargs: fortran_program),
    'FORTRAN_TEST': executable('fortran-test', 'fortran_test.f90', dependencies: hlog_fortran_dep, kwargs: fortran_program),
    'FORTRAN_READ': fortran_read_example,
    'FORTRAN_CHECK': fortran_check_example,
  }
endif
if has_fortran and mpi_dep.found()
  foreach name, flags : {'mpi': [], 'mpi_f08': ['-DWITH_MPI_F08']}
    binding_programs += {
      'SAME_FORTRAN_' + name.to_upper(): executable(
        'same-fortran-' + name,
        'same/same.F90',
        fortran_args: ['-DWITH_MPI'] + flags,
        dependencies: hlog_mpi_fortran_dep,
        kwargs: fortran_program,
      ),
    }
  endforeach
  binding_programs += {'FORTRAN_WRITE': fortran_write_example}
endif

binding_env = mpi_dep.found() ? mpi_env : {}
binding_targets = []
foreach name, program : binding_programs
  binding_env += {name: program.full_path()}
  binding_targets += program
endforeach

binding_tests = ['languages']
binding_python = test_python
if hlog_python.length() > 0
  binding_tests += ['python', 'python_values', 'python_histories', 'python_processes', 'python_tables']
  binding_tests += ['python_analysis', 'python_tally']
  binding_targets += hlog_python
  binding_python = python
  binding_env += {'HAS_PYTHON': '1', 'PYTHONPATH': python_path}
  convert_formats = (hdf5_dep.found() ? ['h5'] : []) + (with_mcpl ? ['mcpl'] : [])
  binding_env += {'CONVERT_FORMATS': ' '.join(convert_formats)}

  # Debian lacks these modules, and `./dev conda` has them.
  has_modules = 'import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))'
  foreach name, modules : {'python_arrow': ['pyarrow', 'duckdb'], 'python_dask': ['pyarrow', 'dask', 'distributed']}
    if run_command(python, '-c', has_modules, modules, check: false).returncode() == 0
      binding_tests += name
    endif
  endforeach

  # mpi4py brings its own MPI, and so needs that one's launcher.
  vendor = run_command(
    python,
    '-c', 'import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; print(MPI.get_vendor()[0])',
    check: false,
  )
  if vendor.returncode() == 0
    on_open_mpi = vendor.stdout().contains('Open MPI')
    named = on_open_mpi ? 'mpiexec.openmpi' : 'mpiexec.mpich'
    beside = fs.parent(python.full_path())
    launcher = find_program(beside / named, beside / 'mpiexec', named, 'mpiexec')
    binding_env += open_mpi_env + {'MPI4PY_MPIEXEC': launcher.full_path(), 'UCX_TLS': 'self,sm'}
    binding_tests += 'python_mpi'
  endif
endif

foreach name : binding_tests
  test(
    name,
    binding_python,
    args: [pytest_args, files('test_@0@.py'.format(name))],
    env: binding_env,
    depends: binding_targets,
    suite: ['bindings', 'conda'],
    is_parallel: name not in ['languages', 'python_mpi'],
    timeout: 600,
  )
endforeach
alias_target('bindings', binding_targets)

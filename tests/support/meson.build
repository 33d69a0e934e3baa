test_include = include_directories('..')

# A serial test program: `executable(name, sources, dependencies: serial_test_dep)`.
serial_test_dep = declare_dependency(
  include_directories: test_include,
  link_with: static_library(
    'serial-main',
    'serial_main.cpp',
    include_directories: test_include,
    dependencies: doctest_dep,
    kwargs: for_tests,
  ),
  compile_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'],
  dependencies: [doctest_dep, hlog_internal_dep],
)

# The first interpreter that has NumPy and pytest; a system's own may not be first on the path.
test_python = disabler()
foreach name : ['python3', '/usr/bin/python3']
  candidate = find_program(name, required: false)
  if candidate.found() and run_command(candidate, '-c', 'import numpy, pytest', check: false).returncode() == 0
    test_python = candidate
    break
  endif
endforeach
pytest_args = ['-B', files('run_pytest.py'), '-q', '-p', 'no:cacheprovider']

# `mpi_variants` maps a name to the environment for each I/O layer of this MPI; the MPI tests run
# under each, started by `mpiexec`. Test traffic stays in shared memory. MPICH's layer is ROMIO, so
# with Open MPI's copy of it the slowest tests are not repeated.
main_mpi_variants = ['mpich', 'ompio']
mpi_variants = {}
open_mpi_env = {
  'OMPI_ALLOW_RUN_AS_ROOT': '1',
  'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  'OMPI_MCA_rmaps_base_oversubscribe': '1',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
  'OMPI_MCA_hwloc_base_binding_policy': 'none',
  'OMPI_MCA_mpi_yield_when_idle': '1',
  'OMPI_MCA_pml': 'ob1',
  'OMPI_MCA_btl': 'self,vader',
  'OMPI_MCA_osc': '^ucx',
  'OMPI_MCA_oob_tcp_if_include': 'lo',
}
if mpi_dep.found()
  mpi_env = {'HLOG_MPIEXEC': ' '.join(mpiexec), 'UCX_TLS': 'self,sm'}
  if is_open_mpi
    mpi_env += open_mpi_env
    mpi_variants = {
      'ompio': mpi_env + {'OMPI_MCA_io': 'ompio'},
      'romio': mpi_env + {'OMPI_MCA_io': '^ompio'},
    }
  else
    mpi_variants = {'mpich': mpi_env}
  endif
endif

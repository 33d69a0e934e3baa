# Meson's own search takes Open MPI when both are installed, so it comes last.
mpi_wanted = get_option('mpi')
if mpi_wanted.disabled()
  mpi_base = dependency('', required: false)
elif get_option('mpi_package') != ''
  mpi_base = dependency(get_option('mpi_package'), required: mpi_wanted, include_type: 'system')
elif cxx.has_function('MPI_Init', prefix: '#include <mpi.h>')
  mpi_base = declare_dependency()  # The compiler is a cluster's wrapper.
else
  mpi_base = dependency('mpich', required: false, include_type: 'system')
  if not mpi_base.found()
    mpi_base = dependency('mpi', language: 'cpp', required: mpi_wanted, include_type: 'system')
  endif
endif

# MPICH's pkg-config file also lists what MPICH itself links, which may be installed only to run.
mpi_home = mpi_base.found() ? mpi_base.get_variable(pkgconfig: 'prefix', default_value: '') : ''
if mpi_home != '' and not cxx.links('int main() {}', dependencies: mpi_base, name: 'MPI\'s flags')
  mpi_libdir = mpi_base.get_variable(pkgconfig: 'libdir')
  mpi_base = declare_dependency(
    compile_args: '-I' + mpi_base.get_variable(pkgconfig: 'includedir'),
    link_args: ['-L' + mpi_libdir, '-Wl,-rpath,' + mpi_libdir, '-lmpi'],
  )
endif

mpi_dep = mpi_base
mpiexec = get_option('mpiexec')  # The launcher with its flags.
if mpi_base.found()
  mpi_dep = declare_dependency(
    compile_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
    dependencies: mpi_base,
  )
  is_open_mpi = cxx.get_define('OPEN_MPI', prefix: '#include <mpi.h>', dependencies: mpi_dep) != ''
  if mpiexec == []
    # Debian names each MPI's launcher. One that lies beside the MPI comes before one on the path.
    named = is_open_mpi ? 'mpiexec.openmpi' : 'mpiexec.mpich'
    beside = mpi_home == '' ? [] : [mpi_home / 'bin' / named, mpi_home / 'bin' / 'mpiexec']
    launcher = find_program(beside + [named], required: false)
    mpiexec = [launcher.found() ? launcher.full_path() : 'mpiexec']
  endif
endif

mpi_sources += files(
  'allocators.cpp',
  'at_finalize.cpp',
  'mpi_backend.cpp',
  'mpi_call.cpp',
  'mpi_file.cpp',
  'mpi_group.cpp',
  'reader.cpp',
  'tally.cpp',
)

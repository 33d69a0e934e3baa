fortran_program = {'build_by_default': false, 'link_language': 'fortran', 'override_options': ['fortran_std=f2008', 'unity=off']}
fortran_library = installed_library + {'link_language': 'fortran', 'override_options': 'unity=off'}
hlog_fortran_dep = disabler()
hlog_mpi_fortran_dep = disabler()
has_fortran = add_languages('fortran', required: get_option('fortran'), native: false)
if not has_fortran
  subdir_done()
endif
fc = meson.get_compiler('fortran')

# Threads call these procedures at once, so no local variable may be static.
# Without the PLT, an append makes one jump fewer.
fortran_args = fc.get_supported_arguments('-frecursive', '-fno-plt')

fortran_sources = files(
  'hlog.f90',
  'hlog_attributes.f90',
  'hlog_c.f90',
  'hlog_errors.f90',
  'hlog_fields.f90',
  'hlog_histories.f90',
  'hlog_info.f90',
  'hlog_memory.f90',
  'hlog_readers.f90',
  'hlog_schemas.f90',
  'hlog_writers.f90',
)

# Meson does not recompile the users of a module when it changes, but it does when their flags do.
# Reading the sources also makes it configure again after an edit.
module_hashes = ''
foreach source : fortran_sources + files('hlog_mpi.f90')
  if fs.read(source) != ''
    module_hashes += fs.hash(source, 'md5').substring(0, 8)
  endif
endforeach
module_stamp = '-DHLOG_MODULES=' + module_hashes

libhlog_fortran = library(
  'hlog-fortran',
  fortran_sources,
  fortran_args: fortran_args,
  link_with: libhlog,
  kwargs: fortran_library,
)
hlog_fortran_dep = declare_dependency(compile_args: module_stamp, link_with: [libhlog_fortran, libhlog])
fortran_modules = [[libhlog_fortran, fortran_sources]]

if mpi_dep.found()
  libhlog_mpi_fortran = library(
    'hlog-mpi-fortran',
    'hlog_mpi.f90',
    fortran_args: [fortran_args, module_stamp],
    link_with: [libhlog_fortran, libhlog_mpi],
    kwargs: fortran_library,
  )
  fortran_modules += [[libhlog_mpi_fortran, files('hlog_mpi.f90')]]

  # What a program needs for `use mpi`, from the wrapper of the same MPI as the library's.
  # Meson's own search could find another. A compiler that is itself a wrapper needs nothing.
  mpi_fortran_flags = {'compile_args': [], 'link_args': []}
  mpifort = find_program(mpi_home / 'bin' / 'mpif90' + mpi_suffix, 'mpif90', required: false)
  if mpifort.found() and not fc.compiles('use mpi\nend', name: 'MPI with no flags')
    mpi_includes = []
    mpi_libraries = []
    foreach flag : run_command(mpifort, '-show', check: true).stdout().split()
      if flag.startswith('-I')
        mpi_includes += flag
      elif flag.startswith('-L') or flag.startswith('-l')
        mpi_libraries += flag
      endif
    endforeach
    mpi_fortran_flags = {'compile_args': mpi_includes, 'link_args': mpi_libraries}
  endif
  mpi_fortran_dep = declare_dependency(kwargs: mpi_fortran_flags)
  hlog_mpi_fortran_dep = declare_dependency(
    link_with: [libhlog_mpi_fortran, libhlog_mpi],
    dependencies: [hlog_fortran_dep, mpi_fortran_dep],
  )
endif

subdir('modules')

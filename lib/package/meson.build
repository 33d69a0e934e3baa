# The pkg-config and CMake packages, and what a superproject's `dependency()` finds.

pkgconfig = import('pkgconfig')
summary_of = 'A log of Monte Carlo histories: '

meson.override_dependency('hlog', hlog_dep)
pkgconfig.generate(libhlog, description: summary_of + 'reader and serial writer')
meson.override_dependency('hlog-convert', hlog_convert_dep)
pkgconfig.generate(
  libhlog_convert,
  description: summary_of + 'NumPy, HDF5 and MCPL files',
  libraries: libhlog,
)
cmake_packages = ['hlog']
if mpi_dep.found()
  meson.override_dependency('hlog-mpi', hlog_mpi_dep)
  pkgconfig.generate(
    libhlog_mpi,
    description: summary_of + 'the MPI writer',
    libraries: [libhlog, mpi_dep, mpi_base],
    extra_cflags: mpi_check_args,
  )
  cmake_packages += 'hlog-mpi'
endif
if has_fortran
  meson.override_dependency('hlog-fortran', hlog_fortran_dep)
  pkgconfig.generate(
    libhlog_fortran,
    description: summary_of + 'the Fortran module hlog',
    libraries: libhlog,
    subdirs: 'hlog/fortran',
  )
endif
if has_fortran and mpi_dep.found()
  meson.override_dependency('hlog-mpi-fortran', hlog_mpi_fortran_dep)
  pkgconfig.generate(
    libhlog_mpi_fortran,
    description: summary_of + 'the Fortran module hlog_mpi',
    libraries: [libhlog_fortran, libhlog_mpi, mpi_fortran_dep],
    subdirs: 'hlog/fortran',
  )
endif

is_static = get_option('default_library') == 'static'
cmake_values = {
  'libdir': get_option('prefix') / get_option('libdir'),
  'includedir': get_option('prefix') / get_option('includedir'),
  'library_kind': is_static ? 'STATIC' : 'SHARED',
  'library_suffix': is_static ? '.a' : '.so.' + meson.project_version(),
  'static_dependencies': is_static ? 'xxhash zstd stdc++ m pthread' : '',
  'has_fortran': has_fortran.to_int(),
}
if mpi_dep.found()
  cmake_values += {
    'mpi_home': mpi_home,
    'mpi_suffix': mpi_suffix,
    'is_open_mpi': is_open_mpi.to_int(),
    'mpi_family': is_open_mpi ? 'Open MPI' : 'MPICH or an MPI derived from it',
  }
endif
cmake_version_file = {
  'input': files('version.cmake.in'),
  'configuration': {'version': meson.project_version(), 'major': meson.project_version().split('.')[0]},
  'format': 'cmake@',
}
foreach package : cmake_packages
  cmake_dir = get_option('libdir') / 'cmake' / package
  configure_file(
    input: package + '-config.cmake.in',
    output: '@BASENAME@',
    configuration: cmake_values,
    format: 'cmake@',
    install_dir: cmake_dir,
  )
  configure_file(output: package + '-config-version.cmake', kwargs: cmake_version_file, install_dir: cmake_dir)
endforeach

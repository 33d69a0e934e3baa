hlog_geant4_dep = disabler()
geant4_config = find_program('geant4-config', required: get_option('geant4'))
if not geant4_config.found()
  subdir_done()
endif

geant4_version = run_command(geant4_config, '--version', check: true).stdout().strip()
geant4_prefix = run_command(geant4_config, '--prefix', check: true).stdout().strip()
if geant4_version.version_compare('<11.0')
  error('hlog needs Geant4 11.0 or later, not ' + geant4_version)
endif

# Of Geant4's flags, only those that its headers need: the others would set C++17.
geant4_args = []
foreach flag : run_command(geant4_config, '--cflags', check: true).stdout().split()
  if flag.startswith('-I') and flag != '-I/usr/include'
    geant4_args += '-isystem' + flag.substring(2)
  elif flag.startswith('-D') or flag.startswith('-ftls-model')
    geant4_args += flag
  endif
endforeach
geant4_libs = run_command(geant4_config, '--libs', check: true).stdout().split()
geant4_libdirs = []
geant4_libraries = []
foreach flag : geant4_libs
  if flag.startswith('-L') and flag.substring(2) not in geant4_libdirs
    geant4_libdirs += flag.substring(2)
  elif flag.startswith('-l')
    geant4_libraries += cxx.find_library(flag.substring(2), dirs: geant4_libdirs)
  endif
endforeach
geant4_dep = declare_dependency(compile_args: geant4_args, dependencies: [geant4_libraries, threads_dep])

geant4_include = include_directories('include')
libhlog_geant4 = library(
  'hlog-geant4',
  files('events.cpp', 'place.cpp', 'primaries.cpp', 'recorder.cpp', 'runs.cpp', 'source.cpp'),
  include_directories: [geant4_include, private_include],
  dependencies: [hlog_dep, geant4_dep, exact_math_dep],
  gnu_symbol_visibility: 'inlineshidden',
  kwargs: exporting_library + {'install_rpath': ':'.join(['$ORIGIN'] + geant4_libdirs)},
)
hlog_geant4_dep = declare_dependency(
  include_directories: geant4_include,
  link_with: libhlog_geant4,
  dependencies: [hlog_dep, geant4_dep],
)
install_headers('include/hlog/geant4.hpp', subdir: 'hlog')

pkgconfig.generate(
  libhlog_geant4,
  description: summary_of + 'the recorder and the source for Geant4',
  libraries: [libhlog, geant4_libs, threads_dep],
  extra_cflags: geant4_args,
)
geant4_cmake_dir = get_option('libdir') / 'cmake/hlog-geant4'
configure_file(
  input: 'hlog-geant4-config.cmake.in',
  output: '@BASENAME@',
  configuration: {'geant4_version': geant4_version, 'geant4_prefix': geant4_prefix},
  format: 'cmake@',
  install_dir: geant4_cmake_dir,
)
configure_file(output: 'hlog-geant4-config-version.cmake', kwargs: cmake_version_file, install_dir: geant4_cmake_dir)

fs = import('fs')

# Only headers are needed. Meson's search misses a Boost without libraries, such as conda's.
boost_dep = dependency('boost', required: false, include_type: 'system')
if not boost_dep.found()
  boost_dep = declare_dependency()
endif
if not cxx.has_header('boost/version.hpp', dependencies: boost_dep)
  error('hlog needs the headers of Boost 1.71 or later; install them, or set BOOST_ROOT')
endif
boost_version = cxx.get_define('BOOST_VERSION', prefix: '#include <boost/version.hpp>', dependencies: boost_dep).to_int()
if boost_version < 107100
  error('hlog needs Boost 1.71 or later, not 1.@0@; set BOOST_ROOT to a newer one'.format(boost_version / 100 % 1000))
endif
xxhash_dep = dependency('libxxhash', version: '>=0.8.0', include_type: 'system')
zstd_dep = dependency('libzstd', version: '>=1.4.0', include_type: 'system')
threads_dep = dependency('threads')

core_deps = [boost_dep, xxhash_dep, zstd_dep, threads_dep, exact_math_dep]

# One unit for each folder. In Meson 1.0, a library whose objects are extracted fails to link if it
# has a multiple of `unity_size` sources, so this size is out of reach, whatever the user's is.
one_unit = ['unity_size=1000'] + (meson.is_subproject() ? ['unity=on'] : [])
internal_library = {
  'cpp_args': cxx.get_supported_arguments('-fno-semantic-interposition'),
  'include_directories': [public_include, private_include],
  'override_options': one_unit,
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}

mpi_sources = []
subdir('mpi')

# Each folder lists its `core_sources`, and may add to `core_objects` and `mpi_sources`.
core_objects = []
foreach folder : ['model', 'format', 'codec', 'io', 'read', 'write', 'analysis', 'c']
  core_sources = []
  subdir(folder)
  part = static_library('hlog-' + folder, core_sources, dependencies: core_deps, kwargs: internal_library)
  core_objects += part.extract_all_objects(recursive: false)
endforeach

# The tests link the static halves, in which the internals are visible.
hlog_core = static_library('hlog-core', objects: core_objects, dependencies: core_deps, pic: true, build_by_default: false)
hlog_internal_dep = declare_dependency(
  include_directories: [public_include, private_include],
  link_with: hlog_core,
  dependencies: core_deps,
)

if get_option('wheel')
  # Only the objects of libhlog-convert are wanted.
  hlog_dep = declare_dependency(include_directories: public_include)
  exporting_library = {'build_by_default': false, 'override_options': one_unit}
  subdir('convert')
  subdir('python')
  subdir_done()
endif

installed_library = {'version': meson.project_version(), 'install': true, 'install_rpath': '$ORIGIN'}
installed_program = {'install': true, 'install_rpath': get_option('prefix') / get_option('libdir')}
exporting_library = installed_library + {
  'link_args': [
    '-Wl,--version-script,' + meson.current_source_dir() / 'package/exports.map',
    # The C API calls the C++ one for each record: directly, not through the PLT.
    '-Wl,-Bsymbolic-functions',
  ],
  'link_depends': files('package/exports.map'),
  'override_options': one_unit,  # The Python package takes the objects of libhlog-convert.
}

libhlog = library(
  'hlog',
  objects: core_objects,
  dependencies: core_deps,
  kwargs: exporting_library,
)
hlog_dep = declare_dependency(include_directories: public_include, link_with: libhlog)

hlog_mpi_dep = disabler()
hlog_mpi_internal_dep = disabler()
if mpi_dep.found()
  hlog_mpi_core = static_library('hlog-mpi-core', mpi_sources, dependencies: [mpi_dep, exact_math_dep], kwargs: internal_library)
  hlog_mpi_internal_dep = declare_dependency(
    link_with: hlog_mpi_core,
    dependencies: [hlog_internal_dep, mpi_dep],
  )
  libhlog_mpi = library(
    'hlog-mpi',
    objects: hlog_mpi_core.extract_all_objects(recursive: false),
    dependencies: [hlog_dep, mpi_dep, threads_dep, exact_math_dep],
    kwargs: exporting_library,
  )
  mpi_check_args = ['-DHLOG_OPEN_MPI=@0@'.format(is_open_mpi.to_int())]
  hlog_mpi_dep = declare_dependency(
    link_with: libhlog_mpi,
    compile_args: mpi_check_args,
    dependencies: [hlog_dep, mpi_dep],
  )

  # How the wrappers in `mpi_home` end, where several MPIs share that prefix.
  mpi_suffix = is_open_mpi ? '.openmpi' : '.mpich'
  if not fs.exists(mpi_home / 'bin' / 'mpicc' + mpi_suffix)
    mpi_suffix = ''
  endif
endif

install_subdir(
  '../include/hlog',
  install_dir: get_option('includedir'),
  exclude_directories: mpi_dep.found() ? [] : ['mpi'],
)

subdir('convert')
subdir('fortran')
subdir('python')
subdir('package')

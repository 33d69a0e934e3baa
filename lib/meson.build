fs = import('fs')

boost_dep = dependency('boost', include_type: 'system')
xxhash_dep = dependency('libxxhash', version: '>=0.8.0', include_type: 'system')
threads_dep = dependency('threads')

# Each folder adds to these.
core_sources = []
core_objects = []
mpi_sources = []

subdir('model')
subdir('format')
subdir('io')
subdir('read')
subdir('write')
subdir('analysis')
subdir('mpi')
subdir('c')

# The tests link the static halves, in which the internals are visible.
core_deps = [boost_dep, xxhash_dep, threads_dep]
hlog_core = static_library(
  'hlog-core',
  core_sources,
  objects: core_objects,
  cpp_args: cxx.get_supported_arguments('-fno-semantic-interposition'),
  include_directories: [public_include, private_include],
  dependencies: core_deps,
  override_options: meson.is_subproject() ? ['unity=on', 'unity_size=16'] : [],
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)
hlog_internal_dep = declare_dependency(
  include_directories: [public_include, private_include],
  link_with: hlog_core,
  dependencies: core_deps,
)

if get_option('wheel')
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
}

libhlog = library(
  'hlog',
  objects: hlog_core.extract_all_objects(recursive: true),
  dependencies: core_deps,
  kwargs: exporting_library,
)
hlog_dep = declare_dependency(include_directories: public_include, link_with: libhlog)

hlog_mpi_dep = disabler()
hlog_mpi_internal_dep = disabler()
if mpi_dep.found()
  hlog_mpi_core = static_library(
    'hlog-mpi-core',
    mpi_sources,
    include_directories: [public_include, private_include],
    dependencies: mpi_dep,
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  )
  hlog_mpi_internal_dep = declare_dependency(
    link_with: hlog_mpi_core,
    dependencies: [hlog_internal_dep, mpi_dep],
  )
  libhlog_mpi = library(
    'hlog-mpi',
    objects: hlog_mpi_core.extract_all_objects(recursive: false),
    dependencies: [hlog_dep, mpi_dep, threads_dep],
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

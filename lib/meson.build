boost_dep = dependency('boost', include_type: 'system')
xxhash_dep = dependency('libxxhash', version: '>=0.8.0', include_type: 'system')
threads_dep = dependency('threads')

# Each folder adds its sources to one of these.
core_sources = []
mpi_sources = []
core_args = []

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
  cpp_args: core_args,
  include_directories: [public_include, private_include],
  dependencies: core_deps,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)
hlog_internal_dep = declare_dependency(
  include_directories: [public_include, private_include],
  link_with: hlog_core,
  dependencies: core_deps,
)
libhlog = library(
  'hlog',
  objects: hlog_core.extract_all_objects(recursive: false),
  dependencies: core_deps,
  version: meson.project_version(),
  install: true,
)
hlog_dep = declare_dependency(include_directories: public_include, link_with: libhlog)
meson.override_dependency('hlog', hlog_dep)

pkgconfig = import('pkgconfig')
pkgconfig.generate(libhlog, description: 'A log of Monte Carlo histories: reader and serial writer')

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
    version: meson.project_version(),
    install: true,
  )
  hlog_mpi_dep = declare_dependency(link_with: libhlog_mpi, dependencies: [hlog_dep, mpi_dep])
  meson.override_dependency('hlog-mpi', hlog_mpi_dep)
  pkgconfig.generate(
    libhlog_mpi,
    description: 'A log of Monte Carlo histories: the MPI writer',
    libraries: [libhlog, mpi_dep],
  )
endif

install_subdir(
  '../include/hlog',
  install_dir: get_option('includedir'),
  exclude_directories: mpi_dep.found() ? [] : ['mpi'],
)

subdir('convert')
subdir('fortran')
subdir('python')

# OpenMC's classes change from one release to the next, and its build options change their layout.
# Only its CMake package tells both.
openmc_dep = dependency(
  'OpenMC',
  method: 'cmake',
  modules: 'OpenMC::libopenmc',
  version: '==0.15.3',
  include_type: 'system',
  required: get_option('openmc'),
)
with_openmc = get_option('openmc').require(
  openmc_dep.found() and mpi_dep.found() and hlogdump.found(),
  error_message: 'hlog-openmc needs the options mpi and tools',
).allowed()
if not with_openmc
  subdir_done()
endif

openmc_deps = [openmc_dep, dependency('openmp'), tool_common_dep]
openmc_program = {
  'include_directories': include_directories('../../examples'),
  'dependencies': [openmc_deps, hlog_mpi_dep],
}
hlog_openmc = executable(
  'hlog-openmc',
  '../../examples/mpi_program.cpp',
  'recorder.cpp',
  'run.cpp',
  link_with: static_library('openmc-main', 'main.cpp', kwargs: openmc_program + unoptimised),
  kwargs: openmc_program + installed_program,
)
install_man('hlog-openmc.1')

hlog_openmc_source = shared_module(
  'hlog-openmc-source',
  'phase_space.cpp',
  'source.cpp',
  cpp_args: cxx.get_supported_arguments('-Wno-return-type-c-linkage'),  # OpenMC asks for just that.
  dependencies: [openmc_deps, json_dep],
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_rpath: '$ORIGIN',
)

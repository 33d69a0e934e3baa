project(
  'hlog',
  'cpp',
  version: '1.0.0',
  meson_version: '>=1.0.0',
  # Compiling a target's files together halves the time. Their private names must then differ.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=3', 'unity=on', 'unity_size=16'],
)

cxx = meson.get_compiler('cpp')
add_project_arguments(
  '-D_FILE_OFFSET_BITS=64',
  '-DHLOG_VERSION="@0@"'.format(meson.project_version()),
  cxx.get_supported_arguments('-Wshadow', '-Wnon-virtual-dtor'),
  language: 'cpp',
)
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', language: 'cpp')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif
# GCC 12 raises these wrongly, inside std::variant, std::optional and std::string.
if cxx.get_id() == 'gcc' and cxx.version().version_compare('<13')
  add_project_arguments(
    ['-Wno-free-nonheap-object', '-Wno-maybe-uninitialized', '-Wno-restrict'],
    language: 'cpp',
  )
endif

public_include = include_directories('include')
private_include = include_directories('lib')

subdir('lib')
if get_option('wheel') or meson.is_subproject()
  subdir_done()
endif

# What the programs and the tests share.
programs_wanted = get_option('tools')
fmt_dep = dependency('fmt', required: programs_wanted, include_type: 'system', disabler: true)
if cxx.get_id() == 'clang'  # It spells one of the names in a libfmt from GCC differently.
  fmt_dep = declare_dependency(compile_args: '-DFMT_HEADER_ONLY', dependencies: fmt_dep)
endif
cli11_dep = dependency('CLI11', required: programs_wanted, include_type: 'system', disabler: true)
json_dep = dependency(
  'nlohmann_json',
  required: programs_wanted,
  include_type: 'system',
  disabler: true,
)

subdir('tools')
subdir('examples')
subdir('tests/support/sim')
subdir('bench')
subdir('tests')

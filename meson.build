project(
  'hlog',
  'cpp',
  version: '1.1.0',
  meson_version: '>=1.0.0',
  # Compiling a target's files together halves the time. Their private names must then differ.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=3', 'unity=on', 'unity_size=1000'],
)

cxx = meson.get_compiler('cpp')
foreach feature : ['__cpp_lib_bit_cast', '__cpp_lib_to_chars']
  if not cxx.has_header_symbol('version', feature)
    error(
      'hlog needs the C++20 of GCC 11 or Clang 14, or later; @0@ @1@ or its library is too old'.format(
        cxx.get_id(),
        cxx.version(),
      ),
    )
  endif
endforeach

add_project_arguments(
  '-D_FILE_OFFSET_BITS=64',
  '-DHLOG_ALLOW_DEPRECATED',
  '-DHLOG_VERSION="@0@"'.format(meson.project_version()),
  cxx.get_supported_arguments('-Wshadow', '-Wnon-virtual-dtor'),
  language: 'cpp',
)
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fno-sanitize-recover=all', language: 'cpp')
  add_project_link_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif
# GCC 12 raises these wrongly, inside std::variant, std::optional, std::string and fmt.
if cxx.get_id() == 'gcc' and cxx.version().version_compare('<13')
  add_project_arguments(
    ['-Wno-free-nonheap-object', '-Wno-maybe-uninitialized', '-Wno-restrict', '-Wno-stringop-overflow'],
    language: 'cpp',
  )
endif

# Fast-math drops tests for NaN and undoes compensated sums, and Intel's compiler has it by default.
# This is a dependency because CXXFLAGS would override a project's arguments.
exact_math = cxx.get_id() == 'intel-llvm' ? '-fp-model=precise' : '-fno-fast-math'
exact_math_dep = declare_dependency(
  # Clang warns that one flag undoes another.
  compile_args: [exact_math, cxx.get_supported_arguments('-Wno-overriding-t-option', '-Wno-overriding-option')],
  link_args: exact_math,
)

# For code whose speed does not matter. It compiles in a third of the time.
unoptimised = {'override_options': ['optimization=0']}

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
elif cxx.get_id() == 'gcc' and cxx.version().version_compare('>=13')  # It too raises this wrongly.
  fmt_dep = declare_dependency(compile_args: '-Wno-stringop-overflow', dependencies: fmt_dep)
endif
cli11_dep = dependency('CLI11', required: programs_wanted, include_type: 'system', disabler: true)
json_dep = dependency(
  'nlohmann_json',
  required: programs_wanted,
  include_type: 'system',
  disabler: true,
)

# Installing builds nothing that is not installed. Before Meson 1.7 it builds every test that is
# declared, so there the tests and the benchmarks must be asked for.
builds_every_test = meson.version().version_compare('<1.7.0')
tests_wanted = get_option('tests').disable_auto_if(builds_every_test)
bench_wanted = get_option('bench').disable_auto_if(builds_every_test)
on_demand = {'build_by_default': false}
for_tests = on_demand + unoptimised
# These would run six times as long unoptimised.
for_long_tests = on_demand + {'override_options': get_option('optimization') == '0' ? [] : ['optimization=g']}

subdir('tools')
subdir('adapters/openmc')
subdir('adapters/geant4')
subdir('examples')
subdir('tests/support/sim')
subdir('bench')
subdir('tests')

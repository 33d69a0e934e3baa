unit_tests = executable(
  'unit-tests',
  'bounds_test.cpp',
  'checksum_test.cpp',
  'compression_test.cpp',
  'ids_test.cpp',
  'io_test.cpp',
  'posix_file_test.cpp',
  'precision_test.cpp',
  'process_test.cpp',
  'resume_test.cpp',
  'schema_test.cpp',
  'tables_test.cpp',
  'writer_test.cpp',
  cpp_args: '-DRELEASE_1_0_LOGS="@0@"'.format(meson.current_source_dir() / 'release-1.0'),
  dependencies: [serial_test_dep, xxhash_dep],
  kwargs: for_tests,
)
test('unit', unit_tests, suite: 'serial', timeout: 600)

# Full optimisation can hide a use after destruction, so the suite conda has this too.
test(
  'at-exit',
  executable('at-exit', 'at_exit.cpp', include_directories: test_include, dependencies: hlog_dep, kwargs: for_tests),
  suite: ['serial', 'conda'],
  timeout: 60,
)

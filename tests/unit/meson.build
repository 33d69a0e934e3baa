unit_tests = executable(
  'unit-tests',
  'bounds_test.cpp',
  'checksum_test.cpp',
  'ids_test.cpp',
  'posix_file_test.cpp',
  'schema_test.cpp',
  'writer_test.cpp',
  dependencies: [serial_test_dep, xxhash_dep],
)
test('unit', unit_tests, suite: 'serial', timeout: 600)

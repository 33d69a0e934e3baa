query_tests = executable(
  'query-test',
  'expression_test.cpp',
  'flat_test.cpp',
  'merge_test.cpp',
  'model.cpp',
  'scan_test.cpp',
  dependencies: [serial_test_dep, sim_dep],
)
foreach name : ['expression', 'flat', 'merge', 'scan']
  test(
    'query-' + name,
    query_tests,
    args: '--source-file=*/@0@_test.cpp'.format(name),
    suite: 'serial',
    timeout: 600,
  )
endforeach

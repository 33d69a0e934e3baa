# Each NAME_test.cpp runs as a test of its own.
query_names = ['expression', 'flat', 'merge', 'repeats', 'scan', 'share', 'tables', 'tally', 'unit']

query_sources = ['model.cpp']
foreach name : query_names
  query_sources += '@0@_test.cpp'.format(name)
endforeach
query_tests = executable('query-test', query_sources, dependencies: [serial_test_dep, sim_dep], kwargs: for_long_tests)
foreach name : query_names
  test(
    'query-' + name,
    query_tests,
    args: '--source-file=*/@0@_test.cpp'.format(name),
    suite: 'serial',
    timeout: 600,
  )
endforeach

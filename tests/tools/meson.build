test(
  'analysis',
  executable('analysis-test', 'analysis_test.cpp', dependencies: serial_test_dep, kwargs: for_tests),
  suite: 'serial',
  timeout: 300,
)

# Python tests make their logs through this program; see logs.py.
write_log = executable('write-log', 'write_log.cpp', dependencies: hlog_dep, kwargs: for_tests)
test(
  'hlogdump',
  test_python,
  args: pytest_args + files(
    'test_hlogdump.py',
    'test_hlogdump_axes.py',
    'test_hlogdump_checks.py',
    'test_hlogdump_plots.py',
    'test_hlogdump_tallies.py',
    'test_hlogdump_text.py',
  ),
  env: {'HLOGDUMP': hlogdump.full_path(), 'WRITE_LOG': write_log.full_path()},
  depends: [hlogdump, write_log],
  suite: 'serial',
  timeout: 600,
)
test(
  'hlogtool',
  test_python,
  args: pytest_args + files('test_hlogtool.py'),
  env: {
    'HLOGDUMP': hlogdump.full_path(),
    'HLOGTOOL': hlogtool.full_path(),
    'WRITE_LOG': write_log.full_path(),
  },
  depends: [hlogdump, hlogtool, write_log],
  suite: 'serial',
  timeout: 600,
)

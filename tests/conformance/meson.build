read_log = executable('read-log', 'read_log.cpp', dependencies: [hlog_dep, json_dep, exact_math_dep], kwargs: for_tests)
script_lib = static_library('script', 'script.cpp', dependencies: [hlog_dep, json_dep], kwargs: for_tests)
write_run = executable('write-run', 'write_run.cpp', link_with: script_lib, dependencies: hlog_dep, kwargs: for_tests)

# For big_endian.sh.
executable(
  'write-run-fixed',
  'write_run.cpp',
  'fixed_entropy.cpp',
  link_with: script_lib,
  dependencies: hlog_dep,
  kwargs: for_tests,
)

# For extend_corpus.py.
executable(
  'write-run-mpi',
  'write_run_mpi.cpp',
  link_with: script_lib,
  dependencies: hlog_mpi_dep,
  kwargs: for_tests,
)

foreach name : ['corpus', 'differential', 'example', 'features', 'rules', 'tables']
  test(
    'conformance-' + name,
    test_python,
    args: pytest_args + files('test_@0@.py'.format(name)),
    env: {'HLOG_CONFORMANCE_BUILD': meson.current_build_dir()},
    depends: [read_log, write_run],
    suite: 'serial',
    timeout: 300,
  )
endforeach

# It runs none of hlog's code, so the sanitizers' suites leave it out.
test('conformance-mutants', test_python, args: ['-B', files('mutate.py')], suite: 'docs', timeout: 600)

skipping = executable('skipping', 'skipping.cpp', dependencies: serial_test_dep, kwargs: for_tests)
harness_env = {'SKIPPING': skipping.full_path()}

# A build with every feature on must run every test file.
every_feature = true
foreach name : ['mpi', 'tools', 'hdf5', 'mcpl', 'fortran', 'python', 'bench']
  every_feature = every_feature and get_option(name).enabled()
endforeach
if every_feature
  harness_env += {'FULL_BUILD': meson.project_build_root()}
endif

test(
  'harness',
  test_python,
  args: pytest_args + files('test_registration.py', 'test_skips.py'),
  env: harness_env,
  depends: skipping,
  suite: 'serial',
  timeout: 300,
)

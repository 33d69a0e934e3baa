if not hlog_geant4_dep.found() or hlog_python.length() == 0
  subdir_done()
endif

geant4_application = executable('application', 'application.cpp', dependencies: hlog_geant4_dep, kwargs: for_tests)
test(
  'geant4',
  python,
  args: [pytest_args, files('test_recorder.py', 'test_source.py')],
  env: {'APPLICATION': geant4_application.full_path(), 'PYTHONPATH': python_path},
  depends: [geant4_application, hlog_python],
  suite: 'conda',
  timeout: 600,
)

# It installs this build into a folder of its own, so no other test may be running.
test(
  'geant4-installed',
  python,
  args: [pytest_args, files('test_installed.py')],
  env: {
    'BUILD_DIR': meson.project_build_root(),
    'INSTALL_PREFIX': get_option('prefix'),
    'LIBDIR': get_option('libdir'),
    'GEANT4_PREFIX': geant4_prefix,
    'PYTHONPATH': python_path,
  },
  depends: [libhlog_geant4, hlog_python],
  suite: 'conda',
  is_parallel: false,
  timeout: 1200,
)

test('pages', test_python, args: [pytest_args, files('test_pages.py')], suite: 'docs', timeout: 60)

if mpi_dep.found() and hlog_python.length() > 0
  # The build tree stands in for an installation.
  readme_env = environment(mpi_env + {'HLOGDUMP': hlogdump.full_path(), 'PYTHONPATH': python_path})
  readme_env.prepend('PKG_CONFIG_PATH', meson.global_build_root() / 'meson-uninstalled')
  readme_env.prepend('LD_LIBRARY_PATH', meson.project_build_root() / 'lib')
  test(
    'readme',
    python,
    args: [pytest_args, files('test_readme.py')],
    env: readme_env,
    depends: [hlogdump, libhlog_mpi, hlog_python],
    suite: 'docs',
    timeout: 300,
  )
endif

test('pages', test_python, args: [pytest_args, files('test_pages.py')], suite: 'docs', timeout: 60)

if mpi_dep.found() and hlog_python.length() > 0
  # The build tree stands in for an installation.
  user_env = environment(mpi_env + {'HLOGDUMP': hlogdump.full_path(), 'PYTHONPATH': python_path})
  user_env.prepend('PKG_CONFIG_PATH', meson.global_build_root() / 'meson-uninstalled')
  user_env.prepend('PATH', meson.project_build_root() / 'examples')
  user_env.prepend('LD_LIBRARY_PATH', meson.project_build_root() / 'lib')
  foreach page : ['readme', 'tallies', 'tutorial']
    test(
      page,
      python,
      args: [pytest_args, files('test_@0@.py'.format(page))],
      env: user_env,
      depends: [hlogdump, hlog_slab, libhlog_mpi, hlog_python],
      suite: 'docs',
      timeout: 300,
    )
  endforeach
endif

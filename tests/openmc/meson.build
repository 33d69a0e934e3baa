if not with_openmc or hlog_python.length() == 0
  subdir_done()
endif

openmc_env = environment(mpi_env + {'OMP_NUM_THREADS': '1', 'OMP_WAIT_POLICY': 'passive'})
openmc_env.prepend('PATH', fs.parent(hlog_openmc.full_path()))
openmc_env.set(
  'PYTHONPATH',
  python_path,
  meson.project_source_root() / 'examples/openmc',
  meson.current_source_dir() / '../docs',
  meson.current_source_dir() / '../mpi',
)
if not is_open_mpi
  openmc_env.set('LD_PRELOAD', yield_when_idle.full_path())
endif
test(
  'openmc',
  python,
  args: pytest_args + files('test_logging.py', 'test_manual.py', 'test_source.py'),
  env: openmc_env,
  depends: [hlog_openmc, hlog_openmc_source, hlog_python, yield_when_idle],
  suite: 'conda',
  is_parallel: false,
  timeout: 900,
)

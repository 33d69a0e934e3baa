# cluster.py starts the ranks on its hosts through MPICH's launcher.
if 'mpich' not in mpi_variants
  subdir_done()
endif

test(
  'cephfs',
  test_python,
  args: ['-B', files('cluster.py'), test_python.full_path(), pytest_args, '-s', files('test_cephfs.py')],
  env: mpi_variants['mpich'] + {
    'HLOG_KILL_SUBJECT': kill_subject.full_path(),
    'HLOGDUMP': hlogdump.full_path(),
    'HLOGTOOL': hlogtool.full_path(),
    'LD_PRELOAD': yield_when_idle.full_path(),
    'PYTHONPATH': meson.current_source_dir() / '../mpi',
  },
  depends: [kill_subject, hlogdump, hlogtool, yield_when_idle],
  suite: 'cephfs',
  is_parallel: false,
  timeout: 240,
)

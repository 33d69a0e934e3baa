# These tests borrow logs.py and jobs.py from the folders beside this one.
convert_env = {
  'PYTHONPATH': '@0@/../tools:@0@/../mpi'.format(meson.current_source_dir()),
  'HLOGDUMP': hlogdump.full_path(),
  'HLOGTOOL': hlogtool.full_path(),
  'WRITE_LOG': write_log.full_path(),
  'TRACKS': meson.project_source_root() / 'examples/data/openmc_tracks.npy',
}
convert_programs = [hlogdump, hlogtool, write_log]

convert_tests = files(
  'test_compression.py',
  'test_iaea_export.py',
  'test_import_export.py',
  'test_npy.py',
  'test_phase_spaces.py',
)
if hdf5_dep.found()
  convert_tests += files(
    'test_hdf5.py',
    'test_hdf5_counts.py',
    'test_hdf5_layouts.py',
    'test_hdf5_openmc.py',
    'test_tables.py',
  )
endif
if with_mcpl
  convert_tests += files('test_mcpl.py')
  write_mcpl = executable('write-mcpl', 'write_mcpl.cpp', dependencies: mcpl_dep, kwargs: for_tests)
  convert_env += {'WRITE_MCPL': write_mcpl.full_path()}
  convert_programs += write_mcpl
endif
test(
  'convert',
  test_python,
  args: pytest_args + convert_tests,
  env: convert_env,
  depends: convert_programs,
  suite: ['serial', 'conda'],
  timeout: 900,
)

if hdf5_dep.found() and get_option('openmc').enabled()
  test(
    'convert-openmc',
    test_python,
    args: pytest_args + files('test_hdf5_in_openmc.py'),
    env: convert_env + {'OPENMC': find_program('openmc').full_path()},
    depends: convert_programs,
    suite: 'conda',
    timeout: 300,
  )
endif

foreach variant, environment : mpi_variants
  if variant not in main_mpi_variants
    continue
  endif
  test(
    'examples-' + variant,
    test_python,
    args: pytest_args + files('test_examples.py', 'test_replay.py'),
    env: environment + convert_env + {
      'HLOG_SLAB': hlog_slab.full_path(),
      'HLOG_REPLAY': hlog_replay.full_path(),
      'QUICKSTART': quickstart.full_path(),
      'SECOND_STAGE': second_stage.full_path(),
    },
    depends: convert_programs + [hlog_slab, hlog_replay, quickstart, second_stage],
    suite: 'mpi',
    is_parallel: false,
    timeout: 900,
  )
endforeach

if not is_variable('write_bench')
  subdir_done()
endif

foreach variant, environment : mpi_variants
  test(
    'write-benchmark-' + variant,
    test_python,
    args: [pytest_args, files('test_write_benchmark.py')],
    env: environment + {'HLOG_BENCH_WRITE': write_bench.full_path()},
    depends: write_bench,
    suite: 'bench',
    is_parallel: false,
    timeout: 300,
  )
endforeach

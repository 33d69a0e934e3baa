if not has_fortran or hlog_python.length() == 0
  subdir_done()
endif

appending_programs = [
  executable('append-cpp', 'append.cpp', dependencies: hlog_dep, kwargs: on_demand),
  executable('append-fortran', 'append.f90', dependencies: hlog_fortran_dep, kwargs: fortran_program),
]
bench_programs += appending_programs
benchmark(
  'bindings',
  python,
  args: ['-B', files('measure.py'), appending_programs],
  env: {'PYTHONPATH': python_path},
  depends: hlog_python,
  timeout: 600,
)

fortran_write_example = executable(
  'write',
  'hits.f90',
  'write.f90',
  dependencies: hlog_mpi_fortran_dep,
  kwargs: fortran_program,
)
fortran_read_example = executable(
  'read',
  'hits.f90',
  'read.f90',
  dependencies: hlog_fortran_dep,
  kwargs: fortran_program,
)
fortran_check_example = executable('check', 'check.f90', dependencies: hlog_fortran_dep, kwargs: fortran_program)

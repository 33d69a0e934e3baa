
# The guides' code, which the tests run.
if not get_option('tests').disabled()
  subdir('c')
  subdir('fortran')
endif

# A user's project. The test adds the programs and subprojects/hlog.wrap.
project('user', 'c', 'cpp', default_options: ['cpp_std=c++20'])

hlog_dep = dependency('hlog', fallback: 'hlog', default_options: ['mpi=disabled'])
executable('same-cpp', 'same.cpp', dependencies: hlog_dep)
executable('same-c', 'same.c', dependencies: hlog_dep)
if add_languages('fortran', required: false, native: false)
  executable(
    'same-fortran',
    'same.F90',
    dependencies: dependency('hlog-fortran'),
    link_language: 'fortran',
  )
endif

core_sources += files(
  'column_sizes.cpp',
  'reader.cpp',
  'verify.cpp',
)

subdir('open')
subdir('query')
subdir('sort')

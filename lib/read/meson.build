core_sources += files(
  'reader.cpp',
  'verify.cpp',
)

subdir('open')
subdir('query')
subdir('sort')

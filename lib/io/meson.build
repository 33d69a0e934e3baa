core_sources += files(
  'direct_file.cpp',
  'file_system.cpp',
  'owner.cpp',
  'posix_file.cpp',
  'publish.cpp',
  'scratch.cpp',
)

core_sources += files(
  'bundle.cpp',
  'catalog.cpp',
  'damage.cpp',
  'frames.cpp',
  'log_file.cpp',
  'lookup_cache.cpp',
  'open_run.cpp',
  'resume_point.cpp',
  'snapshot.cpp',
  'source.cpp',
  'survey.cpp',
)

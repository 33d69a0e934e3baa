core_sources += files(
  'catalog.cpp',
  'damage.cpp',
  'digest.cpp',
  'finished.cpp',
  'frames.cpp',
  'index_walk.cpp',
  'log_file.cpp',
  'open_run.cpp',
  'ordered.cpp',
  'piece.cpp',
  'planner.cpp',
  'reader.cpp',
  'scans.cpp',
  'segments.cpp',
  'snapshot.cpp',
  'source.cpp',
  'spill.cpp',
  'survey.cpp',
  'verify.cpp',
  'window.cpp',
)

subdir('filter')

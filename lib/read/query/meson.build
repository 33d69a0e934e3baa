core_sources += files(
  'block_loader.cpp',
  'digest.cpp',
  'finished.cpp',
  'index_walk.cpp',
  'planner.cpp',
  'repeats.cpp',
  'scans.cpp',
)

subdir('filter')

core_sources += files(
  'block_ids.cpp',
  'block_loader.cpp',
  'digest.cpp',
  'history_walk.cpp',
  'index_walk.cpp',
  'planner.cpp',
  'repeat_finder.cpp',
  'repeats.cpp',
  'scans.cpp',
)

subdir('filter')

core_sources += files(
  'block_ids.cpp',
  'block_loader.cpp',
  'counts.cpp',
  'digest.cpp',
  'history_walk.cpp',
  'index_walk.cpp',
  'pass.cpp',
  'planner.cpp',
  'repeat_finder.cpp',
  'repeats.cpp',
  'rows.cpp',
  'scans.cpp',
)

subdir('filter')

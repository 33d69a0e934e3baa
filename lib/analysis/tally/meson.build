core_sources += files(
  'accumulator.cpp',
  'axes.cpp',
  'histogram.cpp',
  'job.cpp',
  'scores.cpp',
  'statistics.cpp',
  'sums.cpp',
  'sums_bytes.cpp',
)

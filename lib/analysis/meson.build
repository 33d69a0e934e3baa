core_sources += files(
  'copy.cpp',
  'filter.cpp',
  'flat.cpp',
  'id_ledger.cpp',
  'merge.cpp',
  'output_file.cpp',
  'projection.cpp',
  'provenance.cpp',
  'read_arrays.cpp',
  'renumbering.cpp',
)
core_sources += files(
  'comparison.cpp',
  'diff.cpp',
  'histogram.cpp',
  'history_stream.cpp',
  'scores.cpp',
  'statistics.cpp',
)

core_sources += files(
  'bounds.cpp',
  'columns.cpp',
  'converter.cpp',
  'id_set.cpp',
  'key_sort.cpp',
  'layout.cpp',
  'names.cpp',
  'precision.cpp',
  'schema.cpp',
  'task.cpp',
)

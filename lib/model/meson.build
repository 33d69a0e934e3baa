core_sources += files(
  'bounds.cpp',
  'columns.cpp',
  'converter.cpp',
  'id_set.cpp',
  'layout.cpp',
  'names.cpp',
  'schema.cpp',
)

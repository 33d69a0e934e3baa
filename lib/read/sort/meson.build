core_sources += files(
  'ordered.cpp',
  'segments.cpp',
  'spill.cpp',
  'window.cpp',
)

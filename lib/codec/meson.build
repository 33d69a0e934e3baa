core_sources += files(
  'byte_stream.cpp',
  'payload.cpp',
)

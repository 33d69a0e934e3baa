core_sources += files(
  'byte_planes.cpp',
  'byte_stream.cpp',
  'chunks.cpp',
  'payload.cpp',
  'values_decoder.cpp',
  'values_encoder.cpp',
)

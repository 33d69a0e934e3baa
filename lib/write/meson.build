core_sources += files(
  'backend.cpp',
  'block_buffer.cpp',
  'close.cpp',
  'commit.cpp',
  'frame_writer.cpp',
  'group.cpp',
  'index_builder.cpp',
  'open.cpp',
  'resume.cpp',
  'settings.cpp',
  'stream.cpp',
  'writer.cpp',
)

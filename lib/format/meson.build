if host_machine.cpu_family() == 'x86_64'
  core_objects += static_library(
    'hlog-avx2',
    'checksum_avx2.cpp',
    cpp_args: '-mavx2',
    include_directories: private_include,
    dependencies: xxhash_dep,
    override_options: ['optimization=2', 'unity=off'],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ).extract_all_objects(recursive: false)
endif

core_sources += files(
  'block.cpp',
  'bytes.cpp',
  'checksum.cpp',
  'description.cpp',
  'frame.cpp',
  'header.cpp',
  'run.cpp',
  'summary.cpp',
)

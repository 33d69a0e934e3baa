if host_machine.cpu_family() == 'x86_64'
  foreach instructions : ['avx2', 'avx512f']
    core_objects += static_library(
      'hlog-' + instructions,
      'checksum_vector.cpp',
      # GCC 12 warns about its own AVX-512 header.
      cpp_args: ['-m' + instructions, '-funroll-loops', '-Wno-uninitialized'],
      include_directories: private_include,
      dependencies: xxhash_dep,
      override_options: ['optimization=2', 'unity=off'],
      gnu_symbol_visibility: 'hidden',
      pic: true,
    ).extract_all_objects(recursive: false)
  endforeach
endif

core_sources += files(
  'array_attribute.cpp',
  'block.cpp',
  'bytes.cpp',
  'checksum.cpp',
  'description.cpp',
  'frame.cpp',
  'header.cpp',
  'id_list.cpp',
  'index.cpp',
  'run.cpp',
  'sections.cpp',
  'summary.cpp',
)

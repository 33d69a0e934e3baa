# On x86 this header routes XXH3 through the library's run-time choice of vector instructions.
if cxx.has_function('XXH3_64bits_dispatch', prefix: '#include <xxh_x86dispatch.h>', dependencies: xxhash_dep)
  core_args += '-DHLOG_XXH_DISPATCH'
elif host_machine.cpu_family() == 'x86_64'
  warning('xxHash was built without DISPATCH=1, so checksums will use SSE2 only')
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

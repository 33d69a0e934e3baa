# A library of its own, so that libhlog needs neither HDF5 nor MCPL.
npy_sources = files(
  'npy_decode.cpp',
  'npy_dtype.cpp',
  'npy_reader.cpp',
  'python_literal.cpp',
  'support.cpp',
  'table.cpp',
)
convert_sources = npy_sources + files('histories.cpp')

libhlog_convert = library(
  'hlog-convert',
  convert_sources,
  include_directories: private_include,
  dependencies: hlog_dep,
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)
hlog_convert_dep = declare_dependency(link_with: libhlog_convert, dependencies: hlog_dep)
meson.override_dependency('hlog-convert', hlog_convert_dep)
pkgconfig.generate(
  libhlog_convert,
  description: 'A log of Monte Carlo histories: NumPy, HDF5 and MCPL files',
  libraries: libhlog,
)

# A library of its own, so that libhlog needs neither HDF5 nor MCPL.
convert_sources = files(
  'annotations.cpp',
  'export.cpp',
  'hashed_table.cpp',
  'histories.cpp',
  'import.cpp',
  'left_out.cpp',
  'npy_decode.cpp',
  'npy_dtype.cpp',
  'npy_reader.cpp',
  'npy_writer.cpp',
  'particle_codes.cpp',
  'particle_mapping.cpp',
  'phase_space/egsnrc.cpp',
  'phase_space/formats.cpp',
  'phase_space/iaea_header.cpp',
  'phase_space/iaea_reader.cpp',
  'phase_space/iaea_writer.cpp',
  'phase_space/input.cpp',
  'phase_space/source.cpp',
  'phase_space/topas_header.cpp',
  'phase_space/topas_reader.cpp',
  'python_literal.cpp',
  'support.cpp',
  'table.cpp',
  'units.cpp',
)
convert_args = []

# Only the C API is used, but Meson looks for HDF5 in a language that the project has.
hdf5_dep = dependency(
  'hdf5',
  language: 'cpp',
  version: '>=1.10.2',
  required: get_option('hdf5'),
  include_type: 'system',
)
if hdf5_dep.found()
  hdf5_dep = declare_dependency(compile_args: '-DHLOG_WITH_HDF5', dependencies: hdf5_dep)
  convert_sources += files(
    'hdf5_attributes.cpp',
    'hdf5_columns.cpp',
    'hdf5_dataset.cpp',
    'hdf5_handle.cpp',
    'hdf5_openmc_source.cpp',
    'hdf5_openmc_tracks.cpp',
    'hdf5_reader.cpp',
    'hdf5_search.cpp',
    'hdf5_types.cpp',
    'hdf5_writer.cpp',
  )
endif

# For unoptimised programs. The flags of HDF5's compiler wrapper may ask for what needs the optimiser.
unoptimised_hdf5_dep = [hdf5_dep, declare_dependency(compile_args: '-Wp,-U_FORTIFY_SOURCE')]

# MCPL has no pkg-config file.
mcpl_dep = cxx.find_library('mcpl', has_headers: 'mcpl.h', required: get_option('mcpl'))
zlib_dep = dependency('zlib', required: get_option('mcpl'))
with_mcpl = mcpl_dep.found() and zlib_dep.found()
if with_mcpl
  convert_args += '-DHLOG_WITH_MCPL'
  convert_sources += files(
    'gzip.cpp',
    'mcpl_file.cpp',
    'mcpl_header.cpp',
    'mcpl_reader.cpp',
    'mcpl_writer.cpp',
  )
endif

libhlog_convert = library(
  'hlog-convert',
  convert_sources,
  cpp_args: convert_args,
  include_directories: private_include,
  dependencies: [hlog_dep, boost_dep, exact_math_dep, xxhash_dep, hdf5_dep, with_mcpl ? [mcpl_dep, zlib_dep] : []],
  gnu_symbol_visibility: 'inlineshidden',
  kwargs: exporting_library,
)
hlog_convert_dep = declare_dependency(link_with: libhlog_convert, dependencies: hlog_dep)

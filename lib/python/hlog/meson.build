# Each extension holds its own copy of the core, so a wheel needs no installed hlog.
extension = {
  'link_args': '-Wl,--exclude-libs,ALL',
  'override_options': get_option('optimization') in ['2', '3'] ? ['optimization=1'] : [],  # It is glue.
  'subdir': package_dir,
  'install': true,
}
extension_deps = [hlog_internal_dep, pybind11_dep, python.dependency(include_type: 'system')]
hlog_convert_core = static_library(
  'hlog-convert-core',
  objects: libhlog_convert.extract_all_objects(recursive: false),
  pic: true,
)
hlog_python = [
  python.extension_module('_hlog', python_sources, dependencies: extension_deps, kwargs: extension),
  python.extension_module(
    '_convert',
    python_convert_source,
    link_with: hlog_convert_core,
    dependencies: [extension_deps, hdf5_dep, mcpl_dep, zlib_dep],
    kwargs: extension,
  ),
]

python_files = files(
  '__init__.py',
  '_arrow_source.py',
  '_arrow_values.py',
  '_column_names.py',
  '_convert.pyi',
  '_dask.py',
  '_errors.py',
  '_files.py',
  '_frames.py',
  '_grouping.py',
  '_hlog.pyi',
  '_metadata.py',
  '_reader.py',
  '_records.py',
  '_results.py',
  '_scan.py',
  '_schema.py',
  '_selection.py',
  '_sources.py',
  '_table.py',
  '_tally.py',
  '_values.py',
  '_writer.py',
  'openmc.py',
  'py.typed',
)
python.install_sources(python_files, subdir: package_dir)
foreach file : python_files
  hlog_python += fs.copyfile(file)
endforeach

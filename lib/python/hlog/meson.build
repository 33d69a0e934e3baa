# The extension holds its own copy of the core, so a wheel needs no installed hlog.
hlog_python = [
  python.extension_module(
    '_hlog',
    python_source,
    dependencies: [hlog_internal_dep, pybind11_dep, python.dependency(include_type: 'system')],
    link_args: '-Wl,--exclude-libs,ALL',
    override_options: get_option('optimization') in ['2', '3'] ? ['optimization=1'] : [],  # It is glue.
    subdir: package_dir,
    install: true,
  ),
]

python_files = files(
  '__init__.py',
  '_errors.py',
  '_frames.py',
  '_hlog.pyi',
  '_reader.py',
  '_records.py',
  '_schema.py',
  '_table.py',
  '_values.py',
  '_writer.py',
  'py.typed',
)
python.install_sources(python_files, subdir: package_dir)
foreach file : python_files
  hlog_python += fs.copyfile(file)
endforeach

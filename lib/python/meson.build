hlog_python = []
if get_option('python').disabled()
  subdir_done()
endif
python = import('python').find_installation(required: get_option('python'), pure: false)
pybind11_dep = dependency('pybind11', required: get_option('python'), include_type: 'system')
if python.found() and pybind11_dep.found()
  python_source = files('module.cpp')
  python_path = meson.current_build_dir()  # The package can be imported from here.
  subdir('hlog')
endif

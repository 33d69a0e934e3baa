hlog_python = []
if get_option('python').disabled()
  subdir_done()
endif
python = import('python').find_installation(required: get_option('python'), pure: false)
pybind11_dep = dependency('pybind11', required: get_option('python'), include_type: 'system')
if python.found() and pybind11_dep.found()
  python_sources = files('analysis.cpp', 'arrow_stream.cpp', 'module.cpp', 'reader.cpp', 'tally.cpp', 'writer.cpp')
  python_convert_source = files('convert.cpp')
  python_path = meson.current_build_dir()  # The package can be imported from here.

  # Under the interpreter's own prefix, go where it looks. On Debian, Meson's choice is elsewhere.
  package_dir = 'hlog'
  show_paths = 'from sysconfig import get_path; print(get_path("data"), get_path("platlib"), sep="\\n")'
  own_paths = run_command(python, '-c', show_paths, check: true).stdout().split('\n')
  place_chosen = get_option('wheel') or get_option('python.platlibdir') != ''
  if own_paths[0] == get_option('prefix') and not place_chosen
    package_dir = own_paths[1] / 'hlog'
  endif
  subdir('hlog')
endif

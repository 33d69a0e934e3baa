hlogtool_sources = files('convert.cpp', 'main.cpp', 'progress.cpp', 'rewrite.cpp')
hlogtool_deps = [tool_common_dep, hlog_convert_dep, hdf5_dep]

hlogtool = executable('hlogtool', hlogtool_sources, dependencies: hlogtool_deps, kwargs: installed_program)
install_man('hlogtool.1')

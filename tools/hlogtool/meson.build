hlogtool_sources = files('convert.cpp', 'main.cpp', 'progress.cpp', 'rewrite.cpp')
hlogtool_deps = [tool_common_dep, hlog_convert_dep, unoptimised_hdf5_dep]

# All its work on records is in the libraries.
hlogtool = executable('hlogtool', hlogtool_sources, dependencies: hlogtool_deps, kwargs: installed_program + unoptimised)
install_man('hlogtool.1')

tool_include = include_directories('.')
tool_common_dep = declare_dependency(
  include_directories: tool_include,
  link_with: static_library(
    'tool-common',
    'common/cell.cpp',
    'common/csv.cpp',
    'common/numbers.cpp',
    'common/output.cpp',
    'common/program.cpp',
    'common/progress_line.cpp',
    'common/selection.cpp',
    'common/text.cpp',
    include_directories: tool_include,
    dependencies: [hlog_dep, boost_dep, fmt_dep, exact_math_dep],
  ),
  dependencies: [hlog_dep, fmt_dep, cli11_dep, exact_math_dep],
)

# CLI11 takes 20 s to optimise, so each program's main.cpp, which alone includes it, is not.
subdir('hlogdump')
subdir('hlogtool')
subdir('hlogdoctor')

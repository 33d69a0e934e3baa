hlogdump = executable(
  'hlogdump',
  'checks.cpp',
  'histogram.cpp',
  'holes.cpp',
  'json.cpp',
  'labels.cpp',
  'records.cpp',
  'rows.cpp',
  'sizes.cpp',
  'statistics.cpp',
  'summary.cpp',
  'svg.cpp',
  'table.cpp',
  'tallies.cpp',
  link_with: static_library('hlogdump-main', 'main.cpp', dependencies: tool_common_dep, kwargs: unoptimised),
  dependencies: [tool_common_dep, json_dep],
  kwargs: installed_program,
)
if hlogdump.found()
  install_man('hlogdump.1')
endif

hlogdump = executable(
  'hlogdump',
  'axes.cpp',
  'binned.cpp',
  'checks.cpp',
  'edges.cpp',
  'figure.cpp',
  'histogram.cpp',
  'holes.cpp',
  'json.cpp',
  'labels.cpp',
  'quantity.cpp',
  'records.cpp',
  'rows.cpp',
  'scales.cpp',
  'sizes.cpp',
  'statistics.cpp',
  'summary.cpp',
  'svg.cpp',
  'svg_destination.cpp',
  'table.cpp',
  'tallies.cpp',
  link_with: static_library('hlogdump-main', 'main.cpp', dependencies: tool_common_dep, kwargs: unoptimised),
  dependencies: [tool_common_dep, json_dep],
  kwargs: installed_program,
)
if hlogdump.found()
  install_man('hlogdump.1')
endif

fault_dep = declare_dependency(
  link_with: static_library('fault', 'content.cpp', 'samples.cpp', 'shared_survey.cpp', dependencies: sim_dep, kwargs: for_long_tests),
  dependencies: sim_dep,
)

# Name: sources and dependencies.
fault_tests = {
  'simulation': [
    ['campaign.cpp', 'merge_log.cpp', 'model.cpp', 'schedule.cpp', 'simulation_test.cpp', 'stripes_test.cpp'],
    fault_dep,
  ],
  'crash': [
    ['crash_test.cpp', 'every_byte_test.cpp', 'late_writes_test.cpp', 'restart_test.cpp'],
    fault_dep,
  ],
  'heap': [['forged_test.cpp', 'sort_memory_test.cpp'], [fault_dep, sim_heap_dep]],
}
if is_variable('scale_dep')
  fault_tests += {'scale': [['scale_test.cpp', 'survey_scale_test.cpp'], scale_dep]}
endif
foreach name, parts : fault_tests
  test(
    'fault-' + name,
    executable('fault-' + name, parts[0], dependencies: [serial_test_dep, parts[1]], kwargs: for_long_tests),
    suite: 'serial',
    priority: name == 'simulation' ? 1 : 0,  # The longest starts first.
    timeout: 600,
  )
endforeach

# Target NAME is NAME.cpp, and its seeds and past finds are the files in seeds/NAME. Every build
# replays those as a test. To search for more:
#
#   CXX=clang++ meson setup build-fuzz -Dfuzz=true -Db_sanitize=address,undefined -Db_lundef=false
#   ninja -C build-fuzz tests/fuzz/fuzz-NAME
#   mkdir corpus && build-fuzz/tests/fuzz/fuzz-NAME -max_total_time=600 corpus tests/fuzz/seeds/NAME

convert_parts_dep = declare_dependency(include_directories: private_include, dependencies: hlog_convert_dep)

# The dependencies of each target.
fuzz_targets = {
  'codec': hlog_internal_dep,
  'edges': declare_dependency(sources: files('../../tools/hlogdump/edges.cpp'), dependencies: tool_common_dep),
  'egsnrc': convert_parts_dep,
  'expression': hlog_internal_dep,
  'foreign': declare_dependency(sources: files('../../lib/convert/support.cpp'), dependencies: hlog_internal_dep),
  'iaea': convert_parts_dep,
  'mapping': convert_parts_dep,
  'npy': hlog_convert_dep,
  'reader': sim_dep,
  'topas': convert_parts_dep,
}
if hdf5_dep.found()
  fuzz_targets += {'hdf5': [convert_parts_dep, unoptimised_hdf5_dep]}
endif
fuzz_program = get_option('fuzz') ? on_demand : for_tests  # A search needs speed.

fuzz_main_dep = get_option('fuzz') ? declare_dependency(link_args: '-fsanitize=fuzzer') : declare_dependency(
  link_with: static_library('replay', 'replay.cpp', kwargs: for_tests),
)
foreach name, dependencies : fuzz_targets
  test(
    'fuzz-' + name,
    executable('fuzz-' + name, '@0@.cpp'.format(name), dependencies: [fuzz_main_dep, dependencies], kwargs: fuzz_program),
    args: (get_option('fuzz') ? ['-runs=0'] : []) + [meson.current_source_dir() / 'seeds' / name],
    suite: 'serial',
    timeout: 300,
  )
endforeach

executable('reader-seeds', 'reader_seeds.cpp', dependencies: fault_dep, kwargs: for_tests)

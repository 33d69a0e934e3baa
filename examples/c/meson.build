add_languages('c', native: false)
c_write_example = executable('write', 'write.c', dependencies: hlog_mpi_dep, override_options: 'c_std=c99', kwargs: on_demand)
c_read_example = executable('read', 'read.c', dependencies: hlog_dep, override_options: 'c_std=c99', kwargs: on_demand)
c_check_example = executable('check', 'check.c', dependencies: hlog_dep, override_options: 'c_std=c99', kwargs: on_demand)

hlogdoctor = disabler()
if mpi_dep.found()
  hlogdoctor = executable(
    'hlogdoctor',
    'child.cpp',
    'finding.cpp',
    'job.cpp',
    'log_probes.cpp',
    'patience.cpp',
    'report.cpp',
    'speed_probes.cpp',
    'supervisor.cpp',
    'system_probes.cpp',
    'worker.cpp',
    link_with: static_library(
      'hlogdoctor-main',
      'main.cpp',
      cpp_args: '-DHLOG_MPIEXEC="@0@"'.format(' '.join(mpiexec)),
      dependencies: [tool_common_dep, hlog_mpi_dep],
      kwargs: unoptimised,
    ),
    dependencies: [tool_common_dep, hlog_mpi_dep],
    kwargs: installed_program,
  )
  if not is_disabler(hlogdoctor)
    install_man('hlogdoctor.1')
  endif
endif

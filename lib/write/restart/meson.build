core_sources += files(
  'finished_ids.cpp',
  'id_lists.cpp',
  'mail.cpp',
  'shared_check.cpp',
  'shared_log.cpp',
  'shared_run.cpp',
  'shared_scan.cpp',
  'thread_group.cpp',
)

core_sources += files('posix_file.cpp')

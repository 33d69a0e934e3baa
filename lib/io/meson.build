core_sources += files('file_system.cpp', 'owner.cpp', 'posix_file.cpp', 'publish.cpp', 'scratch.cpp')

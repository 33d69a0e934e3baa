core_sources += files('owner.cpp', 'posix_file.cpp', 'publish.cpp', 'scratch.cpp')

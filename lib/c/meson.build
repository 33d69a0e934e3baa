core_sources += files('call.cpp', 'checks.cpp', 'reader.cpp', 'schema.cpp', 'writer.cpp')
mpi_sources += files('mpi.cpp')

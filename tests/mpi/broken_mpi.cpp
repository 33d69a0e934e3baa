/// Preloaded into hlogdoctor's ranks, to give MPI the defect that HLOG_DEFECT names.

#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

bool has_defect(std::string_view name) {
    const char* defect = std::getenv("HLOG_DEFECT");
    return defect != nullptr && name == defect;
}

}  // namespace

extern "C" int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                                       void* base, MPI_Win* window) {
    return has_defect("no-windows")
               ? MPI_ERR_WIN
               : PMPI_Win_allocate_shared(size, unit, info, comm, base, window);
}

extern "C" int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base,
                                MPI_Win* window) {
    return has_defect("no-windows") ? MPI_ERR_WIN
                                    : PMPI_Win_allocate(size, unit, info, comm, base, window);
}

extern "C" int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void* data, int count,
                                 MPI_Datatype type, MPI_Status* status) {
    if (has_defect("slow-storage")) {
        ::usleep(count);  // A megabyte in a second.
    }
    const bool wraps = has_defect("32-bit-offsets");
    return PMPI_File_write_at(file, wraps ? offset & 0xffffffff : offset, data, count, type,
                              status);
}

/// The first call of this is in the probe "rma", which is not the last.
extern "C" int MPI_Fetch_and_op(const void* operand, void* result, MPI_Datatype type, int target,
                                MPI_Aint place, MPI_Op op, MPI_Win window) {
    if (has_defect("abort")) {
        std::fputs("the network card is on fire\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 9);
    }
    if (has_defect("crash")) {
        std::raise(SIGKILL);
    }
    while (has_defect("hang")) {
        ::pause();
    }
    return PMPI_Fetch_and_op(operand, result, type, target, place, op, window);
}

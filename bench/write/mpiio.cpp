/// One raw file through MPI-IO.

#include "method.hpp"

namespace bench {
namespace {

/// Opens the shared file, and has `pass` visit the blocks with a visitor that calls `transfer`.
template <class Transfer, class Pass>
void transfer_blocks(const Job& job, int mode, Transfer transfer, Pass pass) {
    MPI_File file = MPI_FILE_NULL;
    require(MPI_File_open(MPI_COMM_WORLD, job.shared_file().c_str(), mode, MPI_INFO_NULL, &file) ==
                MPI_SUCCESS,
            "MPI_File_open");
    pass([&](const Block& block) {
        const auto bytes = static_cast<int>(block.bytes.size());
        MPI_Status status;
        int moved = 0;
        require(transfer(file, static_cast<MPI_Offset>(block.first * job.record_bytes),
                         block.bytes.data(), bytes, MPI_BYTE, &status) == MPI_SUCCESS &&
                    MPI_Get_count(&status, MPI_BYTE, &moved) == MPI_SUCCESS && moved == bytes,
                "an MPI-IO transfer");
    });
    require(MPI_File_close(&file) == MPI_SUCCESS, "MPI_File_close");
}

template <auto Write>
void write_shared(const Job& job) {
    transfer_blocks(job, MPI_MODE_CREATE | MPI_MODE_WRONLY, Write,
                    [&](const BlockVisit& write) { write_blocks(job, write); });
    sync_if_wanted(job, job.shared_file());
}

void read_shared(const Job& job, const Visit& visit) {
    transfer_blocks(job, MPI_MODE_RDONLY, MPI_File_read_at,
                    [&](const BlockVisit& read) { read_blocks(job, visit, read); });
}

const Registration independent("mpiio-independent",
                               {"one file; `MPI_File_write_at` at offsets known in advance",
                                1 << 20, write_shared<MPI_File_write_at>, read_shared});

const Registration collective("mpiio-collective",
                              {"one file; `MPI_File_write_at_all` at offsets known in advance",
                               1 << 20, write_shared<MPI_File_write_at_all>, read_shared});

}  // namespace
}  // namespace bench

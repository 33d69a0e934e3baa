/// PnetCDF: one record variable of bytes, which spares it the swap to big-endian.

#include <pnetcdf.h>

#include "method.hpp"

namespace bench {
namespace {

void check(int status) {
    if (status != NC_NOERR) {
        throw std::runtime_error(std::string("PnetCDF: ") + ncmpi_strerror(status));
    }
}

template <class Transfer>
void transfer_block(Transfer transfer, const Job& job, int file, int variable, const Block& block) {
    const MPI_Offset start[] = {static_cast<MPI_Offset>(block.first), 0};
    const MPI_Offset count[] = {static_cast<MPI_Offset>(block.records),
                                static_cast<MPI_Offset>(job.record_bytes)};
    check(transfer(file, variable, start, count,
                   reinterpret_cast<unsigned char*>(block.bytes.data())));
}

void write_netcdf(const Job& job) {
    int file = 0;
    int dimensions[2] = {};
    int variable = 0;
    check(ncmpi_create(MPI_COMM_WORLD, job.shared_file().c_str(), NC_NOCLOBBER | NC_64BIT_DATA,
                       MPI_INFO_NULL, &file));
    check(ncmpi_def_dim(file, "record", NC_UNLIMITED, &dimensions[0]));
    check(ncmpi_def_dim(file, "byte", static_cast<MPI_Offset>(job.record_bytes), &dimensions[1]));
    check(ncmpi_def_var(file, "records", NC_UBYTE, 2, dimensions, &variable));
    const auto alignment = static_cast<MPI_Offset>(job.block_bytes);
    check(ncmpi__enddef(file, 0, alignment, 0, alignment));
    check(ncmpi_begin_indep_data(file));
    write_blocks(job, [&](const Block& block) {
        transfer_block(ncmpi_put_vara_uchar, job, file, variable, block);
    });
    check(ncmpi_close(file));
    sync_if_wanted(job, job.shared_file());
}

void read_netcdf(const Job& job, const Visit& visit) {
    int file = 0;
    int variable = 0;
    check(ncmpi_open(MPI_COMM_WORLD, job.shared_file().c_str(), NC_NOWRITE, MPI_INFO_NULL, &file));
    check(ncmpi_inq_varid(file, "records", &variable));
    check(ncmpi_begin_indep_data(file));
    read_blocks(job, visit, [&](const Block& block) {
        transfer_block(ncmpi_get_vara_uchar, job, file, variable, block);
    });
    check(ncmpi_close(file));
}

const Registration netcdf("pnetcdf", {"PnetCDF " PNETCDF_VERSION
                                      "; one file; CDF-5, independent mode, aligned, no fill, "
                                      "records as bytes so that nothing is swapped",
                                      1 << 20, write_netcdf, read_netcdf});

}  // namespace
}  // namespace bench

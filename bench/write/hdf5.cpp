/// Parallel HDF5: one extendible data set of a compound type, with a chunk per block.

#include <hdf5.h>

#include "method.hpp"

namespace bench {
namespace {

enum class Way : std::uint8_t { independent, collective, checksums };

/// Extending is collective, so it is done for many blocks at once and undone at the end.
constexpr hsize_t blocks_ahead = 32;

void check(herr_t status) {
    require(status >= 0, "an HDF5 call");
}

class Handle {
public:
    explicit Handle(hid_t id) : id_(id) { require(id >= 0, "an HDF5 call"); }
    Handle(const Handle&) = delete;
    ~Handle() { H5Idec_ref(id_); }
    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

hid_t track_type() {
    const hsize_t three = 3;
    const Handle vector(H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &three));
    const hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(Track));
    check(H5Tinsert(type, "history", offsetof(Track, history), H5T_NATIVE_UINT64));
    check(H5Tinsert(type, "track", offsetof(Track, track), H5T_NATIVE_UINT16));
    check(H5Tinsert(type, "step", offsetof(Track, step), H5T_NATIVE_UINT16));
    check(H5Tinsert(type, "r", offsetof(Track, r), vector));
    check(H5Tinsert(type, "u", offsetof(Track, u), vector));
    check(H5Tinsert(type, "E", offsetof(Track, energy), H5T_NATIVE_DOUBLE));
    check(H5Tinsert(type, "time", offsetof(Track, time), H5T_NATIVE_DOUBLE));
    check(H5Tinsert(type, "wgt", offsetof(Track, weight), H5T_NATIVE_DOUBLE));
    check(H5Tinsert(type, "cell_id", offsetof(Track, cell), H5T_NATIVE_INT32));
    return type;
}

hid_t record_type(const Job& job) {
    if (job.real) {
        return track_type();
    }
    const hsize_t count = job.record_bytes / 8 - 1;
    const Handle values(H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &count));
    const hid_t type = H5Tcreate(H5T_COMPOUND, job.record_bytes);
    check(H5Tinsert(type, "history", 0, H5T_NATIVE_UINT64));
    check(H5Tinsert(type, "values", 8, values));
    return type;
}

hid_t file_access(const Job& job) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    check(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    check(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    check(H5Pset_alignment(access, job.block_bytes / 2, job.block_bytes));
    check(H5Pset_coll_metadata_write(access, true));
    return access;
}

template <class Transfer>
void transfer_block(Transfer transfer, hid_t set, hid_t type, hid_t properties,
                    const Block& block) {
    const hsize_t first = block.first;
    const hsize_t count = block.records;
    const Handle memory(H5Screate_simple(1, &count, nullptr));
    const Handle place(H5Dget_space(set));
    check(H5Sselect_hyperslab(place, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
    check(transfer(set, type, memory, place, properties, block.bytes.data()));
}

void write_set(const Job& job, Way way) {
    const Handle file(
        H5Fcreate(job.shared_file().c_str(), H5F_ACC_EXCL, H5P_DEFAULT, Handle(file_access(job))));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    const hsize_t chunk = job.block_records();
    check(H5Pset_chunk(creation, 1, &chunk));
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    if (way == Way::checksums) {
        check(H5Pset_fletcher32(creation));
    }
    const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
    check(H5Pset_dxpl_mpio(transfer,
                           way == Way::independent ? H5FD_MPIO_INDEPENDENT : H5FD_MPIO_COLLECTIVE));

    hsize_t extent = 0;
    const hsize_t unlimited = H5S_UNLIMITED;
    const Handle type(record_type(job));
    const Handle set(H5Dcreate2(file, "records", type,
                                Handle(H5Screate_simple(1, &extent, &unlimited)), H5P_DEFAULT,
                                creation, H5P_DEFAULT));
    write_blocks(job, [&](const Block& block) {
        if (block.round_end > extent) {
            extent += blocks_ahead * chunk * job.ranks;
            check(H5Dset_extent(set, &extent));
        }
        transfer_block(H5Dwrite, set, type, transfer, block);
    });
    // Shrinking reads and rewrites the last chunk, to which another rank may still be writing.
    MPI_Barrier(MPI_COMM_WORLD);
    extent = job.stream.records * job.ranks;
    check(H5Dset_extent(set, &extent));
}

template <Way Chosen>
void write_hdf5(const Job& job) {
    write_set(job, Chosen);
    sync_if_wanted(job, job.shared_file());
}

void read_hdf5(const Job& job, const Visit& visit) {
    const Handle file(H5Fopen(job.shared_file().c_str(), H5F_ACC_RDONLY, Handle(file_access(job))));
    const Handle set(H5Dopen2(file, "records", H5P_DEFAULT));
    const Handle type(record_type(job));
    read_blocks(job, visit, [&](const Block& block) {
        transfer_block(H5Dread, set, type, H5P_DEFAULT, block);
    });
}

const std::string common = "HDF5 " H5_VERSION
                           "; one file; an aligned chunk per block, no fill, no conversion, "
                           "extended 32 blocks a rank ahead; ";

const Registration independent("hdf5-independent", {common + "independent writes", 1 << 20,
                                                    write_hdf5<Way::independent>, read_hdf5});
const Registration collective("hdf5-collective", {common + "collective writes", 1 << 20,
                                                  write_hdf5<Way::collective>, read_hdf5});
const Registration checksums("hdf5-checksums", {common + "collective writes with Fletcher32",
                                                1 << 20, write_hdf5<Way::checksums>, read_hdf5});

}  // namespace
}  // namespace bench

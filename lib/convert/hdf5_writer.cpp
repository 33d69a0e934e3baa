#include <algorithm>

#include "convert/annotations.hpp"
#include "convert/export.hpp"
#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_types.hpp"

namespace hlog::convert {

namespace {

using h5::check;
using h5::Handle;

constexpr std::size_t chunk_bytes = std::size_t{128} << 10;

/// Empty, and free to grow: how many rows pass a filter is not known in advance.
Handle create_dataset(hid_t file, const std::string& name, hid_t type) {
    const hsize_t none = 0;
    const hsize_t unlimited = H5S_UNLIMITED;
    const hsize_t chunk = std::max<hsize_t>(1, chunk_bytes / H5Tget_size(type));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    check(H5Pset_chunk(creation, 1, &chunk));
    const Handle links(H5Pcreate(H5P_LINK_CREATE));
    check(H5Pset_create_intermediate_group(links, 1));
    const Handle space(H5Screate_simple(1, &none, &unlimited));
    return Handle(H5Dcreate2(file, name.c_str(), type, space, links, creation, H5P_DEFAULT));
}

void write_rows(Export& job, hid_t dataset, hid_t type) {
    hsize_t total = 0;
    job.scan([&](std::span<const std::byte> rows) {
        const hsize_t count = rows.size() / job.schema().record_bytes();
        const hsize_t first = std::exchange(total, total + count);
        check(H5Dset_extent(dataset, &total));
        const Handle space(H5Dget_space(dataset));
        check(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
        const Handle memory(H5Screate_simple(1, &count, nullptr));
        check(H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, rows.data()));
    });
}

}  // namespace

void write_hdf5(Export& job, const std::filesystem::path& path) {
    const h5::Quiet quiet;
    const Handle type = h5::compound_of(job.schema());
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    // The format of HDF5 1.8 is the oldest with room for attributes over 64 KiB.
    check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    Handle file(H5Fcreate(path.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access));
    const std::string& name = job.options().dataset;
    Handle dataset = create_dataset(file, name.empty() ? "records" : name, type);
    // HDF5 2 crashes in closing a file whose data set failed to close, so that file is left open.
    const auto close_dataset = [&] {
        const herr_t status = H5Dclose(dataset.release());
        if (status < 0) {
            file.release();
        }
        return status;
    };
    try {
        write_rows(job, dataset, type);
        h5::write_attributes(file, job.attributes(), job);
        h5::write_attributes(dataset, job.lineage(), job);
        h5::write_attributes(dataset, annotations(job.schema(), job.outcome().counts.histories),
                             job);
        h5::write_batches(dataset, job.batches());
    } catch (...) {
        close_dataset();
        throw;
    }
    check(close_dataset());
    check(H5Fclose(file.release()));
}

}  // namespace hlog::convert

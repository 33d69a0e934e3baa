#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <hlog/convert.hpp>

#include "convert/annotations.hpp"
#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_types.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

using h5::check;
using h5::Handle;

bool is_table(hid_t file, const std::string& name) {
    const hid_t id = H5Oopen(file, name.c_str(), H5P_DEFAULT);
    if (id < 0) {
        return false;
    }
    const Handle object(id);
    return H5Iget_type(object) == H5I_DATASET &&
           H5Tget_class(Handle(H5Dget_type(object))) == H5T_COMPOUND;
}

/// `wanted`, or if that is empty the file's only compound data set.
std::string choose_dataset(hid_t file, const std::string& wanted) {
    if (!wanted.empty() && is_table(file, wanted)) {
        return wanted;
    }
    std::vector<std::string> names;
    const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
        if (link->type == H5L_TYPE_HARD) {
            static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        }
        return 0;
    };
    check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &names));
    std::erase_if(names, [file](const std::string& name) { return !is_table(file, name); });
    if (wanted.empty() && names.size() == 1) {
        return names[0];
    }
    constexpr std::size_t most_shown = 10;
    std::string problem =
        "it has no compound data set" + (wanted.empty() ? "" : " " + in_quotes(wanted));
    if (wanted.empty() && !names.empty()) {
        problem = "it has " + std::to_string(names.size()) + " compound data sets";
    }
    for (std::size_t at = 0; at < std::min(names.size(), most_shown); ++at) {
        problem += (at == 0 ? "; choose with --dataset from " : ", ") + in_quotes(names[at]);
    }
    throw Error(ErrorCode::invalid_argument, problem + (names.size() > most_shown ? ", ..." : ""));
}

/// With a cache that holds a whole chunk; else a packed chunk is unpacked anew for each piece.
Handle open_dataset(hid_t file, const std::string& name) {
    std::size_t cache_bytes = std::size_t{16} << 20;
    {
        const Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
        const Handle creation(H5Dget_create_plist(dataset));
        if (H5Pget_layout(creation) == H5D_CHUNKED) {
            hsize_t chunk[H5S_MAX_RANK];
            std::size_t bytes = H5Tget_size(Handle(H5Dget_type(dataset)));
            for (int axis = check(H5Pget_chunk(creation, H5S_MAX_RANK, chunk)); axis-- > 0;) {
                bytes *= chunk[axis];
            }
            cache_bytes = std::max(cache_bytes, bytes);
        }
    }
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    check(H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, cache_bytes, 1));
    return Handle(H5Dopen2(file, name.c_str(), access));
}

/// Selects the largest box that begins at element `first`, in C order, and is a run of at most
/// `count` elements. Returns its shape.
Handle select_run(hid_t space, hsize_t first, hsize_t count) {
    std::vector<hsize_t> shape(check(H5Sget_simple_extent_ndims(space)));
    if (shape.empty()) {
        return Handle(H5Screate(H5S_SCALAR));
    }
    check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
    std::vector<hsize_t> start(shape.size());
    std::vector<hsize_t> box(shape.size(), 1);
    bool whole_so_far = true;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        start[axis] = first % shape[axis];
        first /= shape[axis];
        if (whole_so_far) {
            box[axis] = std::min(count, shape[axis] - start[axis]);
            count /= shape[axis];
            whole_so_far = box[axis] == shape[axis];
        }
    }
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, box.data(), nullptr));
    return Handle(H5Screate_simple(static_cast<int>(box.size()), box.data(), nullptr));
}

class Hdf5Table : public Table {
public:
    Hdf5Table(Description description, Handle dataset, Handle memory_type)
        : Table(std::move(description)),
          dataset_(std::move(dataset)),
          memory_type_(std::move(memory_type)) {}

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        const h5::Quiet quiet;
        about(description().name, [&] {
            const Handle space(H5Dget_space(dataset_));
            for (std::size_t done = 0; done < count;) {
                const Handle run = select_run(space, first + done, count - done);
                check(H5Dread(dataset_, memory_type_, run, space, H5P_DEFAULT,
                              out + done * schema().record_bytes()));
                done += check(H5Sget_simple_extent_npoints(run));
            }
        });
    }

    Handle dataset_;  // Keeps the file open.
    Handle memory_type_;
};

}  // namespace

std::unique_ptr<Table> open_hdf5(const std::filesystem::path& path, const std::string& dataset) {
    input_bytes(path);
    const h5::Quiet quiet;
    return about(path.string(), [&] {
        const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
        Handle table = open_dataset(file, choose_dataset(file, dataset));
        h5::RowType type = h5::read_row_type(Handle(H5Dget_type(table)));
        const hssize_t rows = check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(table))));
        Description description{path.string(), type.schema, static_cast<std::uint64_t>(rows)};
        if (H5Pget_layout(Handle(H5Dget_create_plist(table))) == H5D_VIRTUAL) {
            description.notes.push_back(description.name +
                                        ": the data set is virtual; HDF5 gives fill values for "
                                        "rows whose source file it cannot open");
        }
        h5::read_attributes(file, description);
        h5::read_attributes(table, description);
        adopt_annotations(description);
        return std::make_unique<Hdf5Table>(std::move(description), std::move(table),
                                           std::move(type.memory));
    });
}

}  // namespace hlog::convert

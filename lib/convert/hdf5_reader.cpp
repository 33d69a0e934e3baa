#include <algorithm>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <hlog/convert.hpp>
#include <hlog/limits.hpp>

#include "convert/annotations.hpp"
#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_types.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

using h5::check;
using h5::Handle;

constexpr std::size_t most_shown = 10;

/// Raises an error that names the object if HDF5 cannot open it.
bool is_table(hid_t file, const std::string& name) {
    return with_context("cannot read " + in_quotes(name), [&] {
        const Handle object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
        return H5Iget_type(object) == H5I_DATASET &&
               H5Tget_class(Handle(H5Dget_type(object))) == H5T_COMPOUND;
    });
}

/// What a search of the whole file found.
struct Contents {
    std::vector<std::string> tables;
    std::optional<Error> unreadable;  ///< About the first object that might be one more table.
    std::vector<std::string> unfollowed_links;  ///< Those that dangle, or lead to another file.
};

Contents search(hid_t file) {
    using Links = std::vector<std::pair<std::string, H5L_type_t>>;
    const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
        static_cast<Links*>(list)->emplace_back(name, link->type);
        return 0;
    };
    Contents contents;
    const auto attempt = [&contents](const auto& step) {
        try {
            step();
        } catch (const Error& error) {
            contents.unreadable = contents.unreadable.value_or(error);
        }
    };
    Links links;
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &links) < 0) {
        // HDF5 reports each link before it looks behind it, so the last is where it stopped.
        attempt([&] {
            with_context("cannot read " + in_quotes(links.empty() ? "/" : links.back().first),
                         h5::fail);
        });
    }
    for (const auto& link : links) {
        const std::string& name = link.first;
        if (link.second == H5L_TYPE_HARD) {
            attempt([&] {
                if (is_table(file, name)) {
                    contents.tables.push_back(name);
                }
            });
        } else if (link.second != H5L_TYPE_SOFT ||
                   H5Oexists_by_name(file, name.c_str(), H5P_DEFAULT) <= 0) {
            contents.unfollowed_links.push_back(name);
        }
    }
    return contents;
}

std::string listed(const std::vector<std::string>& names) {
    std::string list;
    for (std::size_t at = 0; at < std::min(names.size(), most_shown); ++at) {
        list += (at == 0 ? "" : ", ") + in_quotes(names[at]);
    }
    return list + (names.size() > most_shown ? ", ..." : "");
}

struct Choice {
    std::string name;
    std::string note{};  ///< About where the search did not look, if anywhere.
};

/// `wanted`, or if that is empty the file's only compound data set.
Choice choose_dataset(hid_t file, const std::string& wanted) {
    if (!wanted.empty() && H5Lexists(file, wanted.c_str(), H5P_DEFAULT) > 0 &&
        is_table(file, wanted)) {
        return {wanted};
    }
    const Contents contents = search(file);
    const std::vector<std::string>& tables = contents.tables;
    const std::string choices =
        tables.empty() ? "" : "; choose with --dataset from " + listed(tables);
    if (contents.unreadable) {
        const std::string missing =
            wanted.empty() ? "" : "found no compound data set " + in_quotes(wanted) + ", and ";
        raise(contents.unreadable->code(), missing + contents.unreadable->what() + choices);
    }
    const std::string note = contents.unfollowed_links.empty()
                                 ? ""
                                 : "links that dangle or lead to another file were not searched: " +
                                       listed(contents.unfollowed_links);
    if (wanted.empty() && tables.size() == 1) {
        return {tables[0], note};
    }
    std::string problem =
        "it has no compound data set" + (wanted.empty() ? "" : " " + in_quotes(wanted));
    if (wanted.empty() && !tables.empty()) {
        problem = "it has " + std::to_string(tables.size()) + " compound data sets";
    }
    raise(ErrorCode::invalid_argument, problem + choices + (note.empty() ? "" : "; " + note));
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
        with_context(description().name, [&] {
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
    return with_context(path.string(), [&] {
        const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
        const Choice choice = choose_dataset(file, dataset);
        Handle table = open_dataset(file, choice.name);
        h5::RowType type = h5::read_row_type(Handle(H5Dget_type(table)));
        const hssize_t rows = check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(table))));
        Description description{path.string(), type.schema, static_cast<std::uint64_t>(rows)};
        if (H5Pget_layout(Handle(H5Dget_create_plist(table))) == H5D_VIRTUAL) {
            description.notes.push_back(description.name +
                                        ": the data set is virtual; HDF5 gives fill values for "
                                        "rows whose source file it cannot open");
        }
        if (!choice.note.empty()) {
            description.notes.push_back(description.name + ": " + choice.note);
        }
        with_context("cannot read the file's attributes",
                     [&] { h5::read_attributes(file, description); });
        with_context("cannot read the attributes of " + in_quotes(choice.name),
                     [&] { h5::read_attributes(table, description); });
        adopt_annotations(description);
        description.attributes.erase(tables_attribute);
        return std::make_unique<Hdf5Table>(std::move(description), std::move(table),
                                           std::move(type.memory));
    });
}

std::vector<std::string> hdf5_tables(const std::filesystem::path& path) {
    const h5::Quiet quiet;
    return with_context(path.string(), [&] {
        const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
        std::istringstream list(h5::read_text_attribute(file, tables_attribute));
        std::vector<std::string> names;
        for (std::string name; names.size() <= limits::tables && std::getline(list, name, ',');) {
            names.push_back(name);
        }
        return names;
    });
}

}  // namespace hlog::convert

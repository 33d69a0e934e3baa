#include "convert/hdf5_dataset.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <string_view>

#include <hlog/limits.hpp>

#include "convert/support.hpp"

namespace hlog::convert::h5 {

namespace {

/// With a cache for the chunks that one row lies in; else they are unpacked anew for each piece.
Handle open_with_cache(hid_t location, const std::string& path) {
    constexpr double most_bytes = 128 << 20;  // Unless one chunk is larger.
    double cache_bytes = 0;
    {
        const Handle dataset(H5Dopen2(location, path.c_str(), H5P_DEFAULT));
        const Handle creation(H5Dget_create_plist(dataset));
        if (H5Pget_layout(creation) == H5D_CHUNKED) {
            const std::vector<std::uint64_t> shape = shape_of(dataset);
            std::vector<hsize_t> chunk(shape.size(), 1);
            check(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
            // In the file, text of variable length takes 16 bytes for the 8 of a pointer.
            auto bytes = 2 * static_cast<double>(H5Tget_size(Handle(H5Dget_type(dataset))));
            double chunks = 1;
            for (std::size_t axis = 0; axis < shape.size(); ++axis) {
                const auto extent = static_cast<double>(chunk[axis]);
                bytes *= extent;
                chunks *= axis == 0 ? 1 : std::ceil(static_cast<double>(shape[axis]) / extent);
            }
            cache_bytes = std::max(bytes, std::min(bytes * chunks, most_bytes));
        }
    }
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    check(H5Pset_chunk_cache(access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT,
                             static_cast<std::size_t>(std::clamp(cache_bytes, 0x1p20, 0x1p40)),
                             1.0));
    return Handle(H5Dopen2(location, path.c_str(), access));
}

RowType type_of_rows(hid_t dataset, const std::optional<std::string>& field) {
    const Handle type(H5Dget_type(dataset));
    if (!field) {
        return read_row_type(type);
    }
    const std::vector<std::uint64_t> shape = shape_of(dataset);
    return read_column_type(type, *field, {shape.begin() + (shape.empty() ? 0 : 1), shape.end()});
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

void require_filters(hid_t dataset) {
    const Handle creation(H5Dget_create_plist(dataset));
    for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
        char name[limits::name_bytes + 1] = "";
        const H5Z_filter_t filter = H5Pget_filter2(creation, index, nullptr, nullptr, nullptr,
                                                   sizeof name - 1, name, nullptr);
        if (filter >= 0 && H5Zfilter_avail(filter) <= 0) {
            fail_for_filter(message(name[0] == 0 ? "" : in_quotes(name) + ", ", "number ", filter));
        }
    }
}

/// Empty for a value that was never set.
std::string_view text_at(const std::byte* pointer) {
    const char* text = nullptr;
    std::memcpy(static_cast<void*>(&text), pointer, sizeof text);
    return text == nullptr ? "" : text;
}

/// `fields`, packed anew, with each pointer replaced by text of its width.
std::vector<Field> with_widths(const std::vector<Field>& fields,
                               std::map<const Field*, std::size_t>& widths, std::size_t step) {
    std::vector<Field> fitted;
    for (const Field& field : fields) {
        Field& copy = fitted.emplace_back(field);
        copy.offset = Field::after_previous;
        if (field.type == Type::structure) {
            copy.fields = with_widths(field.fields, widths, step);
            copy.size = 0;
        } else if (is_text_pointer(field)) {
            copy.size = (std::max<std::size_t>(widths[&field], 1) + step - 1) / step * step;
            copy.padding = TextPadding::nul;
        }
    }
    return fitted;
}

}  // namespace

bool exists(hid_t location, const std::string& path) {
    return H5Lexists(location, path.c_str(), H5P_DEFAULT) > 0 &&
           H5Oexists_by_name(location, path.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::string> members(hid_t group) {
    const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        return 0;
    };
    unsigned order = 0;
    check(H5Pget_link_creation_order(Handle(H5Gget_create_plist(group)), &order));
    std::vector<std::string> names;
    check(H5Literate(group, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr,
                     collect, &names));
    return names;
}

std::vector<std::uint64_t> shape_of(hid_t dataset) {
    hsize_t extents[H5S_MAX_RANK];
    const int axes =
        check(H5Sget_simple_extent_dims(Handle(H5Dget_space(dataset)), extents, nullptr));
    return {extents, extents + axes};
}

void read_selection(hid_t dataset, hid_t memory_type, hid_t memory_space, hid_t file_space,
                    hid_t transfer, void* out) {
    // Not checked before: a filter that made no chunk smaller is not needed to read them.
    if (H5Dread(dataset, memory_type, memory_space, file_space, transfer, out) < 0) {
        const std::optional<Error> failure = failure_of(fail);
        require_filters(dataset);
        raise(failure.value_or(Error(ErrorCode::io, "HDF5 cannot read it")));
    }
}

Dataset::Dataset(hid_t location, const std::string& path, const std::optional<std::string>& field,
                 std::size_t width_step)
    : dataset_(open_with_cache(location, path)),
      type_(type_of_rows(dataset_, field)),
      schema_(type_.schema),
      elements_per_row_(schema_.record_bytes() / H5Tget_size(type_.memory)),
      rows_(check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset_)))) /
            elements_per_row_) {
    if (has_text_pointer(schema_.fields())) {
        fit_texts(width_step);
    }
}

void Dataset::read_stored(std::uint64_t first, std::size_t count, std::byte* out,
                          std::pmr::memory_resource* texts) const {
    const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
    if (texts != nullptr) {
        const auto allocate = [](std::size_t bytes, void* memory) -> void* {
            try {
                return static_cast<std::pmr::memory_resource*>(memory)->allocate(bytes, 1);
            } catch (const std::bad_alloc&) {
                return nullptr;
            }
        };
        check(H5Pset_vlen_mem_manager(
            transfer, allocate, texts, [](void*, void*) {}, nullptr));
    }
    const std::size_t element_bytes = H5Tget_size(type_.memory);
    const std::size_t elements = count * elements_per_row_;
    const Handle space(H5Dget_space(dataset_));
    for (std::size_t done = 0; done < elements;) {
        const Handle run = select_run(space, first * elements_per_row_ + done, elements - done);
        read_selection(dataset_, type_.memory, run, space, transfer, out + done * element_bytes);
        done += check(H5Sget_simple_extent_npoints(run));
    }
}

template <class Visit>
void Dataset::for_each_stored(std::uint64_t first, std::uint64_t count, const Visit& visit) const {
    const std::size_t row_bytes = type_.schema.record_bytes();
    // Few at a time, since each may point to much.
    const std::size_t piece = std::min<std::size_t>(piece_rows(row_bytes), 4096);
    Bytes stored;
    for (std::uint64_t done = 0; done < count; done += piece) {
        std::pmr::monotonic_buffer_resource texts;
        stored.assign(std::min<std::uint64_t>(piece, count - done) * row_bytes, std::byte{});
        read_stored(first + done, stored.size() / row_bytes, stored.data(), &texts);
        for (std::size_t at = 0; at < stored.size(); at += row_bytes) {
            visit(&stored[at]);
        }
    }
}

void Dataset::fit_texts(std::size_t width_step) {
    stored_columns_ = type_.schema.columns();
    std::map<const Field*, std::size_t> widths;
    for_each_stored(0, rows_, [&](const std::byte* row) {
        for (const Column& column : stored_columns_) {
            if (is_text_pointer(*column.field)) {
                std::size_t& width = widths[column.field];
                width = std::max(width, text_at(row + column.offset).size());
                if (width > limits::record_bytes) {
                    raise(ErrorCode::limit, "field ", in_quotes(column.name), " has a text of ",
                          width, " bytes, past the limit of 1 MiB for a record");
                }
            }
        }
    });
    schema_ = Schema(with_widths(type_.schema.fields(), widths, width_step));
    columns_ = schema_.columns();
}

void Dataset::read(std::uint64_t first, std::size_t count, std::byte* out) const {
    if (columns_.empty()) {
        return read_stored(first, count, out, nullptr);
    }
    std::fill_n(out, count * schema_.record_bytes(), std::byte{});
    for_each_stored(first, count, [&](const std::byte* row) {
        for (std::size_t at = 0; at < columns_.size(); ++at) {
            const std::byte* const value = row + stored_columns_[at].offset;
            const std::size_t bytes = columns_[at].field->size;
            if (is_text_pointer(*stored_columns_[at].field)) {
                text_at(value).copy(reinterpret_cast<char*>(out + columns_[at].offset), bytes);
            } else {
                std::memcpy(out + columns_[at].offset, value, bytes);
            }
        }
        out += schema_.record_bytes();
    });
}

}  // namespace hlog::convert::h5

#include "convert/hdf5_columns.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include <hlog/limits.hpp>

#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_search.hpp"
#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert::h5 {

namespace {

constexpr std::size_t ends_at_a_time = 1 << 16;

/// Geant4 and remage write a file for each thread. Their logs merge only if text has one width in
/// all, so it is rounded up to a multiple of this.
constexpr std::size_t name_width = 32;

/// Geant4 makes a group of each column, and describes them in scalars beside those.
bool is_ntuple(hid_t group) {
    return std::ranges::all_of(std::array{"names", "forms", "columns"}, [&](const char* name) {
        if (!exists(group, name)) {
            return false;
        }
        const Handle member(H5Oopen(group, name, H5P_DEFAULT));
        return H5Iget_type(member) == H5I_DATASET && shape_of(member).empty();
    });
}

/// Geant4 joins words with NULs in one text, which any conversion would end at the first.
std::vector<std::string> ntuple_words(hid_t group, const char* name) {
    const Handle dataset(H5Dopen2(group, name, H5P_DEFAULT));
    const Handle type(H5Dget_type(dataset));
    if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0 ||
        H5Tget_size(type) > limits::fields * (limits::name_bytes + 1)) {
        return {};
    }
    std::string text(H5Tget_size(type), '\0');
    read_selection(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data());
    const std::vector<std::string_view> words = split(text, {"\0", 1});
    return {words.begin(), words.end()};
}

/// LH5 marks a table as "table{evtid,edep}".
std::vector<std::string> lh5_names(hid_t group) {
    const std::string type = read_text_attribute(group, "datatype");
    if (!type.starts_with("table{")) {
        return {};
    }
    const std::vector<std::string_view> words = split(type, "{,}");
    return {words.begin() + 1, words.end()};
}

/// Geant4 writes no data set for a column without rows. `form` is its type in C++.
Field empty_column(const std::string& name, const std::string& form) {
    const Type type = form == "int"      ? Type::int32
                      : form == "float"  ? Type::float32
                      : form == "string" ? Type::text
                                         : Type::float64;
    if (type == Type::float64 && form != "double") {
        refuse_field(name,
                     "is an empty column of " + in_quotes(form) + ", which a log cannot hold");
    }
    return {.name = name, .type = type, .size = type == Type::text ? name_width : 0};
}

std::vector<std::uint64_t> read_ends(const Dataset& ends, std::uint64_t first, std::size_t most) {
    const Column column = ends.schema().columns()[0];
    const std::size_t bytes = ends.schema().record_bytes();
    if (!is_integer(column.field->type) || !column.field->shape.empty()) {
        refuse_field(column.field->name, "has a cumulative_length that is no list of integers");
    }
    std::vector<std::uint64_t> numbers(std::min<std::uint64_t>(most, ends.rows() - first));
    Bytes stored(numbers.size() * bytes);
    ends.read(first, numbers.size(), stored.data());
    for (std::size_t at = 0; at < numbers.size(); ++at) {
        const Value value = column.value(&stored[at * bytes]);
        numbers[at] = is_signed(column.field->type) ? std::get<std::int64_t>(value)
                                                    : std::get<std::uint64_t>(value);
    }
    return numbers;
}

}  // namespace

bool declares_columns(hid_t group) {
    return is_ntuple(group) || !lh5_names(group).empty();
}

void Columns::add_group(hid_t group, std::vector<std::string>& notes) {
    const bool ntuple = is_ntuple(group);
    std::vector<std::string> names = ntuple ? ntuple_words(group, "names") : lh5_names(group);
    const std::size_t declared = names.size();
    const std::size_t step = declared == 0 ? 1 : name_width;
    const std::vector<std::string> forms = ntuple ? ntuple_words(group, "forms") : names;
    std::set<std::string> known(names.begin(), names.end());
    if (ntuple) {
        known.insert({"names", "forms", "columns", "entries"});
    }
    // remage drops the units from the names of its columns after it has listed them.
    std::erase_if(names, [&](const std::string& name) { return !ntuple && !exists(group, name); });
    for (const std::string& name : members(group)) {
        if (!known.contains(name)) {
            names.push_back(name);
        }
    }
    std::vector<std::string> left_out;
    for (std::size_t at = 0; at < names.size(); ++at) {
        const std::string& name = names[at];
        if (fields_.size() > limits::fields) {
            raise(ErrorCode::limit, "the group has more columns than the limit of ",
                  limits::fields);
        }
        const Handle member = with_context("cannot read " + in_quotes(name), [&] {
            return Handle(H5Oopen(group, name.c_str(), H5P_DEFAULT));
        });
        const bool is_group = H5Iget_type(member) == H5I_GROUP;
        if (H5Iget_type(member) == H5I_DATASET && !shape_of(member).empty()) {
            add(Dataset(group, name, name, step));
        } else if (is_group && exists(member, "pages")) {
            add(Dataset(member, "pages", name, step));
        } else if (is_group && exists(member, "cumulative_length")) {
            if (exists(member, "flattened_data/cumulative_length")) {
                refuse_field(name, "has lists of lists, which a log cannot hold");
            }
            add(Dataset(member, "flattened_data", name, step),
                Dataset(member, "cumulative_length", name));
        } else if (is_group && ntuple && at < std::min(declared, forms.size())) {
            fields_.push_back(empty_column(name, forms[at]));
        } else {
            left_out.push_back(name);
        }
    }
    if (!parts_.empty() && fields_.size() > parts_.size()) {
        raise(ErrorCode::not_a_log,
              "some columns of the ntuple have no data; was the file closed?");
    }
    if (!left_out.empty()) {
        notes.push_back("what is no column is left out: " + listed(left_out));
    }
}

void Columns::add(Dataset values, std::optional<Dataset> ends) {
    for (Field field : values.schema().fields()) {
        field.offset = Field::after_previous;
        if (values.schema().fields().size() == 1) {
            field.unit = read_text_attribute(values.id(), "units");
            field.unit = field.unit.empty() ? read_text_attribute(values.id(), "unit") : field.unit;
        }
        fields_.push_back(std::move(field));
    }
    parts_.push_back({std::move(values), std::move(ends)});
}

std::uint64_t Columns::check_lists(const Part& first) const {
    std::uint64_t empty = 0;
    std::uint64_t end = 0;
    for (std::uint64_t entry = 0; entry < first.entries(); entry += ends_at_a_time) {
        const std::vector<std::uint64_t> ends = read_ends(*first.ends, entry, ends_at_a_time);
        for (const std::uint64_t next : ends) {
            if (next < end) {
                refuse_field(first.name(), "has a cumulative_length that falls");
            }
            empty += std::exchange(end, next) == next ? 1 : 0;
        }
        for (const Part& part : parts_) {
            if (part.ends && &part != &first && read_ends(*part.ends, entry, ends.size()) != ends) {
                refuse_field(part.name(), "has lists of other lengths than " +
                                              in_quotes(first.name()) + ", so they make no rows");
            }
        }
    }
    for (const Part& part : parts_) {
        if (part.ends && part.values.rows() != end) {
            refuse_field(part.name(), message("has ", part.values.rows(),
                                              " values, but its cumulative_length ends at ", end));
        }
    }
    return empty;
}

Description Columns::describe(const std::string& name) {
    Description description{name, Schema(fields_), parts_.empty() ? 0 : parts_[0].entries()};
    row_bytes_ = description.schema.record_bytes();
    for (const Part& part : parts_) {
        if (part.entries() != description.rows) {
            raise(ErrorCode::invalid_argument, "column ", in_quotes(parts_[0].name()), " has ",
                  description.rows, " rows, but ", in_quotes(part.name()), " has ", part.entries(),
                  "; if they are no table, choose one with --dataset");
        }
    }
    const auto lists = std::ranges::find_if(parts_, [](const Part& part) { return !!part.ends; });
    if (lists != parts_.end()) {
        if (const std::uint64_t empty = check_lists(*lists); empty != 0) {
            description.notes.push_back(message(name, ": ", empty, " of the table's ",
                                                description.rows,
                                                " entries have empty lists, and leave no row"));
        }
        description.rows = lists->values.rows();
    }
    return description;
}

bool Columns::has_virtual_dataset() const {
    return std::ranges::any_of(parts_, [](const Part& part) {
        return H5Pget_layout(Handle(H5Dget_create_plist(part.values.id()))) == H5D_VIRTUAL;
    });
}

void Columns::spread(bool lists, std::uint64_t first, const std::vector<std::size_t>& repeats,
                     std::byte* out) {
    for (const Part& part : parts_) {
        const std::size_t bytes = part.values.schema().record_bytes();
        if (part.ends.has_value() == lists) {
            values_.resize(repeats.size() * bytes);
            part.values.read(first, repeats.size(), values_.data());
            std::size_t row = 0;
            for (std::size_t at = 0; at < repeats.size(); ++at) {
                for (const std::size_t end = row + repeats[at]; row < end; ++row) {
                    std::memcpy(out + row * row_bytes_, &values_[at * bytes], bytes);
                }
            }
        }
        out += bytes;
    }
}

void Columns::read(std::uint64_t first, std::size_t count, std::byte* out) {
    const auto lists = std::ranges::find_if(parts_, [](const Part& part) { return !!part.ends; });
    if (parts_.size() == 1) {
        return parts_[0].values.read(first, count, out);
    }
    spread(lists != parts_.end(), first, std::vector<std::size_t>(count, 1), out);
    if (lists == parts_.end()) {
        return;
    }
    const Dataset& ends = *lists->ends;
    std::uint64_t entry = 0;
    for (std::uint64_t last = ends.rows(); entry < last;) {
        const std::uint64_t middle = entry + (last - entry) / 2;
        if (read_ends(ends, middle, 1)[0] <= first) {
            entry = middle + 1;
        } else {
            last = middle;
        }
    }
    for (std::size_t done = 0; done < count && entry < ends.rows();) {
        std::byte* const rows = out + done * row_bytes_;
        std::vector<std::size_t> repeats;
        for (const std::uint64_t end : read_ends(ends, entry, piece_rows(row_bytes_))) {
            if (done < count) {
                repeats.push_back(std::min<std::uint64_t>(end - first - done, count - done));
                done += repeats.back();
            }
        }
        spread(false, std::exchange(entry, entry + repeats.size()), repeats, rows);
    }
}

}  // namespace hlog::convert::h5

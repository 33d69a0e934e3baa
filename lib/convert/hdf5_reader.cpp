#include <algorithm>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <hlog/convert.hpp>
#include <hlog/limits.hpp>

#include "convert/annotations.hpp"
#include "convert/foreign_file.hpp"
#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_columns.hpp"
#include "convert/hdf5_openmc.hpp"
#include "convert/hdf5_search.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

using h5::Handle;
using h5::TableKind;

class Hdf5Table : public Table {
public:
    Hdf5Table(Description description, h5::Columns columns)
        : Table(std::move(description)), columns_(std::move(columns)) {}

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        const h5::Quiet quiet;
        with_context(description().name, [&] { columns_.read(first, count, out); });
    }

    h5::Columns columns_;
};

/// Adds the IDs that `write_openmc_source` put beside `sites`, and returns their field's name.
std::optional<std::string> add_ids(hid_t file, const h5::Dataset& sites, h5::Columns& columns,
                                   std::vector<std::string>& notes) {
    if (!h5::exists(file, h5::ids_dataset)) {
        return std::nullopt;
    }
    std::string name =
        h5::read_text_attribute(Handle(H5Dopen2(file, h5::ids_dataset, H5P_DEFAULT)), "name");
    const std::vector<Field>& fields = sites.schema().fields();
    if (name.empty() || std::ranges::find(fields, name, &Field::name) != fields.end()) {
        name = "history";
    }
    h5::Dataset ids(file, h5::ids_dataset, name);
    if (ids.rows() != sites.rows()) {
        notes.push_back(message("its ", ids.rows(), " IDs are left out, as it has ", sites.rows(),
                                " particles"));
        return std::nullopt;
    }
    columns.add(std::move(ids));
    return name;
}

/// remage states how many events it ran, those without a hit included.
std::optional<std::uint64_t> simulated_events(hid_t file) {
    const char* const name = "number_of_simulated_events";
    if (!h5::exists(file, name)) {
        return std::nullopt;
    }
    return with_context("cannot read " + in_quotes(name), [&] {
        const Handle dataset(H5Dopen2(file, name, H5P_DEFAULT));
        std::int64_t count = -1;
        if (H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset))) == 1) {
            h5::read_selection(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, &count);
        }
        return count > 0 ? std::optional<std::uint64_t>(count) : std::nullopt;
    });
}

std::unique_ptr<Table> open_choice(hid_t file, const h5::Choice& choice, const std::string& name) {
    const bool is_group = choice.kind == TableKind::declared || choice.kind == TableKind::columns;
    std::vector<std::string> notes = choice.notes;
    std::optional<std::string> key;
    h5::Columns columns;
    if (is_group) {
        columns.add_group(Handle(H5Gopen2(file, choice.name.c_str(), H5P_DEFAULT)), notes);
    } else {
        h5::Dataset rows(
            file, choice.name,
            choice.kind == TableKind::array ? std::optional<std::string>("value") : std::nullopt);
        if (choice.name == h5::source_bank || choice.name == std::string("/") + h5::source_bank) {
            key = add_ids(file, rows, columns, notes);
        }
        columns.add(std::move(rows));
    }
    Description description = columns.describe(name);
    if (columns.has_virtual_dataset()) {
        notes.emplace_back(
            "the data set is virtual; HDF5 gives fill values for rows whose source file it cannot "
            "open");
    }
    for (const std::string& note : notes) {
        description.notes.push_back(message(name, ": ", note));
    }
    with_context("cannot read the file's attributes",
                 [&] { h5::read_attributes(file, description); });
    if (choice.name != "/") {
        with_context("cannot read the attributes of " + in_quotes(choice.name), [&] {
            h5::read_attributes(Handle(H5Oopen(file, choice.name.c_str(), H5P_DEFAULT)),
                                description);
        });
    }
    adopt_annotations(description);
    description.attributes.erase(tables_attribute);
    if (key) {
        description.key = key;
    }
    if (is_group && !description.histories) {
        description.histories = simulated_events(file);
    }
    return std::make_unique<Hdf5Table>(std::move(description), std::move(columns));
}

}  // namespace

std::unique_ptr<Table> open_hdf5(const std::filesystem::path& path, const std::string& dataset) {
    input_bytes(path);
    const h5::Quiet quiet;
    std::string pandas_reader;
    std::unique_ptr<Table> table = with_context(path.string(), [&]() -> std::unique_ptr<Table> {
        const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
        if (auto tracks = dataset.empty() ? h5::open_tracks(file, path.string()) : nullptr) {
            return tracks;
        }
        const h5::Choice choice = h5::choose_table(file, dataset);
        if (choice.kind != TableKind::pandas) {
            return open_choice(file, choice, path.string());
        }
        const Handle group(H5Gopen2(file, choice.name.c_str(), H5P_DEFAULT));
        const bool series = h5::read_text_attribute(group, "pandas_type").starts_with("series");
        pandas_reader = message("pandas.read_hdf(", python_name(path.string()),
                                dataset.empty() ? "" : ", " + python_name(dataset),
                                series ? ").to_frame()" : ")");
        return nullptr;
    });
    if (!table) {
        throw ForeignFile(path, "an HDF5 file in a layout of pandas", "pandas", pandas_reader);
    }
    return table;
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

#pragma once

/// Tables that are stored column by column.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <hlog/convert.hpp>

#include "convert/hdf5_dataset.hpp"

namespace hlog::convert::h5 {

/// Whether a group is Geant4's ntuple or an LH5 table.
bool declares_columns(hid_t group);

/// Data sets side by side, each of which gives some fields of a row.
///
/// In LH5, an entry of a table may have a list of values in some columns, such as the steps of one
/// event. Then each place in the lists is a row, and the entry's single values repeat.
class Columns {
public:
    /// Adds a column for each array in a group, and notes the members that are none.
    void add_group(hid_t group, std::vector<std::string>& notes);

    /// `ends` has, for each entry, where its list ends in `values`.
    void add(Dataset values, std::optional<Dataset> ends = {});

    /// Refuses columns that do not fit together, and gives the description its schema and rows.
    Description describe(const std::string& name);

    [[nodiscard]] bool has_virtual_dataset() const;

    /// The rows must exist.
    void read(std::uint64_t first, std::size_t count, std::byte* out);

private:
    struct Part {
        Dataset values;
        std::optional<Dataset> ends;

        [[nodiscard]] const std::string& name() const { return values.schema().fields()[0].name; }
        [[nodiscard]] std::uint64_t entries() const { return ends ? ends->rows() : values.rows(); }
    };

    /// Returns the number of entries whose lists are empty.
    [[nodiscard]] std::uint64_t check_lists(const Part& first) const;

    /// Copies a row of each part that has lists, or of each that has none, `repeats[i]` times.
    void spread(bool lists, std::uint64_t first, const std::vector<std::size_t>& repeats,
                std::byte* out);

    std::vector<Part> parts_;
    std::vector<Field> fields_;
    std::size_t row_bytes_ = 0;
    Bytes values_;
};

}  // namespace hlog::convert::h5

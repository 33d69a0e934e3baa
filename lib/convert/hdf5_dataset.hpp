#pragma once

/// Reading the rows of one data set.

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/schema.hpp>

#include "convert/hdf5_types.hpp"

namespace hlog::convert::h5 {

/// Whether `path` leads to an object.
bool exists(hid_t location, const std::string& path);

/// The names of a group's links, in the order of their creation if the file has kept that.
std::vector<std::string> members(hid_t group);

/// The extents of a data set; none for a scalar.
std::vector<std::uint64_t> shape_of(hid_t dataset);

/// `H5Dread`. If it fails for want of a filter, names that and the remedy.
void read_selection(hid_t dataset, hid_t memory_type, hid_t memory_space, hid_t file_space,
                    hid_t transfer, void* out);

class Dataset {
public:
    /// With a `field` name, the rows lie along the first axis and have that one field. Without,
    /// each element of a compound data set is a row, in C order. Text of variable length is read
    /// once here, to give each such field the width of its longest value, rounded up to a multiple
    /// of `width_step`.
    Dataset(hid_t location, const std::string& path, const std::optional<std::string>& field,
            std::size_t width_step = 1);

    [[nodiscard]] hid_t id() const { return dataset_; }
    [[nodiscard]] const Schema& schema() const { return schema_; }  ///< Packed.
    [[nodiscard]] std::uint64_t rows() const { return rows_; }

    /// The rows must exist.
    void read(std::uint64_t first, std::size_t count, std::byte* out) const;

private:
    /// Reads rows laid out as `type_`, with the text that they point to in `texts`.
    void read_stored(std::uint64_t first, std::size_t count, std::byte* out,
                     std::pmr::memory_resource* texts) const;

    /// Calls `visit` with each such row.
    template <class Visit>
    void for_each_stored(std::uint64_t first, std::uint64_t count, const Visit& visit) const;

    void fit_texts(std::size_t width_step);

    Handle dataset_;  // Keeps the file open.
    RowType type_;
    Schema schema_;
    std::size_t elements_per_row_;
    std::uint64_t rows_;
    // Both empty unless there is text of variable length.
    std::vector<Column> stored_columns_;
    std::vector<Column> columns_;
};

}  // namespace hlog::convert::h5

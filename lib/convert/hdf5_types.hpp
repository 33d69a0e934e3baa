#pragma once

/// Between HDF5's compound types and schemas.

#include <cstdint>
#include <string>
#include <vector>

#include <hlog/schema.hpp>

#include "convert/hdf5_handle.hpp"

namespace hlog::convert::h5 {

struct RowType {
    Schema schema;  ///< Packed.
    Handle memory;  ///< What to ask HDF5 for, to get rows laid out as `schema`.
};

/// Refuses what a log cannot hold, by the field's name.
RowType read_row_type(hid_t compound);

/// The same for rows of one field, with an `element` at each place of `shape`. `memory` is then the
/// type of one element.
RowType read_column_type(hid_t element, const std::string& name, std::vector<std::uint64_t> shape);

/// Whether a field of a `RowType` is text of variable length, which HDF5 gives as a `char*`.
bool is_text_pointer(const Field& field);
bool has_text_pointer(const std::vector<Field>& fields);

/// Booleans and text are as h5py has them.
Handle compound_of(const Schema& schema);

}  // namespace hlog::convert::h5

#pragma once

/// Between HDF5's compound types and schemas.

#include <hlog/schema.hpp>

#include "convert/hdf5_handle.hpp"

namespace hlog::convert::h5 {

struct RowType {
    Schema schema;  ///< Packed.
    Handle memory;  ///< What to ask HDF5 for, to get rows laid out as `schema`.
};

/// Refuses what a log cannot hold, by the field's name.
RowType read_row_type(hid_t compound);

/// Booleans and text are as h5py has them.
Handle compound_of(const Schema& schema);

}  // namespace hlog::convert::h5

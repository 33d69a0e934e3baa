#pragma once

/// The steps of an HDF5 export.

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "convert/export.hpp"
#include "convert/hdf5_handle.hpp"

namespace hlog::convert::h5 {

/// Makes a file, has `fill` write its content, and closes it.
void write_file(const std::filesystem::path& path, const std::function<void(Handle& file)>& fill);

/// Adds rows to the end of a data set.
using Append = std::function<void(std::span<const std::byte> rows)>;

/// Makes a data set of `type`, has `fill` write its rows and attributes, and closes it.
void write_dataset(Handle& file, const std::string& name, hid_t type,
                   const std::function<void(hid_t dataset, const Append& append)>& fill);

/// After a scan, gives a data set of `schema` the attributes that an import needs. Returns the
/// log's own, which are for the file.
Attributes annotate(hid_t dataset, const Schema& schema, Export& job);

}  // namespace hlog::convert::h5

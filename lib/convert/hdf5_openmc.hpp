#pragma once

/// OpenMC's own HDF5 files.

#include <memory>
#include <string>

#include <hlog/convert.hpp>

#include "convert/export.hpp"
#include "convert/hdf5_handle.hpp"

namespace hlog::convert::h5 {

/// The data set of a source file.
inline constexpr const char* source_bank = "source_bank";

/// Beside it, each particle's history: OpenMC refuses a member that it does not know.
inline constexpr const char* ids_dataset = "hlog.ids";

/// All histories of a track file, or null if `file` is none. Messages call it `name`.
std::unique_ptr<Table> open_tracks(hid_t file, const std::string& name);

/// Whether the log was imported from a source file, and has its particles' fields and a key.
bool is_source_with_key(const Export& job);

/// Writes the log's attributes on the file. Those of a log that was imported from a source file get
/// back the types that OpenMC insists on, and its data set `name` the name that OpenMC looks for.
void write_file_attributes(hid_t file, Attributes attributes, const std::string& name, Export& job);

}  // namespace hlog::convert::h5

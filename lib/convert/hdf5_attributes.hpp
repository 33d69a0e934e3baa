#pragma once

#include <vector>

#include <hlog/convert.hpp>

#include "convert/export.hpp"
#include "convert/hdf5_handle.hpp"

namespace hlog::convert::h5 {

/// Adds the attributes of a group or data set to `description`, an array's elements as "name[0]"
/// and so on, unless `write_attributes` wrote the array. Notes those that a log cannot hold. Takes
/// in what `write_batches` wrote.
void read_attributes(hid_t object, Description& description);

/// Empty unless there is such an attribute, of one text.
std::string read_text_attribute(hid_t object, const char* name);

/// Notes those that HDF5 cannot hold.
void write_attributes(hid_t object, const Attributes& attributes, Export& job);

/// As the attribute "hlog.batches", with a row of number, rows and histories for each.
void write_batches(hid_t dataset, const std::vector<Batch>& batches);

}  // namespace hlog::convert::h5

#pragma once

/// Finding the table in an HDF5 file.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "convert/hdf5_handle.hpp"

namespace hlog::convert::h5 {

/// The ways in which a file may hold a table. If it has several, the earlier is the one meant.
enum class TableKind : std::uint8_t {
    compound,  ///< A data set.
    declared,  ///< A group that says that it is a table: Geant4's ntuple, or an LH5 table.
    pandas,    ///< A group that pandas wrote.
    columns,   ///< Any other group of arrays.
    array,     ///< A data set of numbers or text.
};

struct Choice {
    std::string name;
    TableKind kind;
    std::vector<std::string> notes{};  ///< About what else the file holds.
};

/// `wanted`, or if that is empty the file's only table of the first kind that it has.
Choice choose_table(hid_t file, const std::string& wanted);

/// The first few, each in quotes.
std::string listed(const std::vector<std::string>& names);

}  // namespace hlog::convert::h5

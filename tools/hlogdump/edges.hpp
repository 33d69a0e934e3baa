#pragma once

/// The edges of bins as people type and save them. All calls give rising edges, two at least,
/// from rising or falling ones. They refuse what is ambiguous.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace hlog::dump {

/// "0,1e3,2e7" or "0 1e3 inf".
std::vector<double> parse_edges(std::string_view list);

/// A list in any number of lines, or a table with a row for each group. Headings above it and
/// comments are passed over. `name` is for messages.
std::vector<double> edges_in_file(std::string_view text, const std::string& name);

std::vector<double> read_edges(const std::filesystem::path& path);

}  // namespace hlog::dump

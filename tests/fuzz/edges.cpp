// Any bytes as a file of bin edges: either a named error, or edges that rise and read back.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>

#include <fmt/ranges.h>
#include <hlog/error.hpp>

#include "hlogdump/edges.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    const auto edges = hlog::dump::edges_in_file(std::string(data, data + size), "fuzz");
    if (edges.size() < 2 ||
        std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end() ||
        hlog::dump::parse_edges(fmt::format("{}", fmt::join(edges, ","))) != edges) {
        std::abort();
    }
    return 0;
} catch (const hlog::Error& error) {
    if (!std::string_view(error.what()).starts_with("fuzz")) {
        std::abort();
    }
    return 0;
}

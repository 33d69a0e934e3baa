#pragma once

/// Any bytes as a phase space: either a named error, or particles that make sense and do not depend
/// on how they are read.

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <sstream>
#include <string>

#include "convert/phase_space/formats.hpp"

inline void read_phase_space(const std::optional<std::string>& header,
                             const std::string& data) try {
    const auto table = hlog::convert::phase_space::open_streams(
        std::make_unique<std::istringstream>(data),
        header ? std::make_unique<std::istringstream>(*header) : nullptr, {"fuzz", "fuzz"},
        std::nullopt);
    const hlog::Schema& schema = table->schema();
    const std::size_t row_bytes = schema.record_bytes();
    hlog::Bytes whole(table->rows() * row_bytes);
    table->read(0, whole);
    hlog::Bytes backwards(whole.size(), std::byte{0xa5});
    for (std::uint64_t end = table->rows(); end > 0; end /= 2) {
        table->read(end / 2,
                    std::span(backwards).subspan(end / 2 * row_bytes, (end - end / 2) * row_bytes));
    }
    bool sound = backwards == whole;
    const hlog::Column energy = schema.column("ekin");
    for (std::size_t at = 0; at < whole.size(); at += row_bytes) {
        sound = sound && std::get<double>(energy.value(&whole[at])) >= 0;
    }
    if (!sound || (schema.key() != nullptr && !hlog::convert::keys_ascend(*table))) {
        std::abort();
    }
} catch (const hlog::Error& error) {
    if (!std::string_view(error.what()).starts_with("fuzz: ")) {
        std::abort();
    }
}

/// `input` is a header, a NUL and the data.
inline void read_pair(const std::string& input) {
    const std::size_t end = std::min(input.find('\0'), input.size());
    read_phase_space(input.substr(0, end), input.substr(std::min(end + 1, input.size())));
}

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <hlog/schema.hpp>

#include "convert/phase_space/source.hpp"

namespace hlog::convert::phase_space {

/// The header of a TOPAS phase space in text or binary.
struct TopasHeader {
    struct Column {
        std::string title;  ///< As in the header.
        /// Its name is the title in snake case, without what is in brackets. In text, it is int32
        /// or float64, by the title.
        Field field;
    };

    explicit TopasHeader(const std::vector<std::string>& lines);

    bool binary = false;
    std::vector<Column> columns{};
    std::optional<Claim> histories{};
    std::optional<Claim> histories_with_particles{};
    std::optional<Claim> particles{};
    std::optional<Claim> record_bytes{};
    std::map<std::int32_t, Claim> particles_by_code{};

private:
    /// Does nothing if `key` is not how a column is listed.
    void add_column(const std::string& key, std::string_view title);
    void add_count(std::string_view name, std::string_view value);
};

}  // namespace hlog::convert::phase_space

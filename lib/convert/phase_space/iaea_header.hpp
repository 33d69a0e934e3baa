#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "convert/phase_space/source.hpp"

namespace hlog::convert::phase_space {

/// The blocks of an IAEA header. Each starts at a line "$NAME:", in any case.
class IaeaHeader {
public:
    /// Never blank.
    struct Line {
        std::string text;
        std::string comment;  ///< What followed "//".

        /// The text without the words that may follow a number, as in "0.01 MeV".
        [[nodiscard]] std::string_view number() const;
    };

    explicit IaeaHeader(const std::vector<std::string>& lines);

    [[nodiscard]] bool has(std::string_view name) const;

    /// None if the block is missing. Refuses a block that is there twice, with other values.
    [[nodiscard]] std::vector<Line> values(std::string_view name) const;

    /// The block's one number. Absent if it is missing or empty.
    [[nodiscard]] std::optional<Claim> count(std::string_view name) const;

    /// The lines of a block of prose, joined.
    [[nodiscard]] std::string text(std::string_view name) const;

private:
    /// By the name in lower case.
    std::multimap<std::string, std::vector<Line>> blocks_;
};

}  // namespace hlog::convert::phase_space

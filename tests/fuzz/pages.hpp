#pragma once

/// The reader's fuzz input. A log is mostly padding, and inserting one byte would move every frame
/// off its page. So an input is a list of pages without their trailing zeros, between separators.
/// A checksum of zero stands for the right one.

#include <algorithm>
#include <string>
#include <string_view>

#include "support/forge.hpp"

namespace hlog::test {

inline constexpr std::string_view separator = "\nPAGE\n";

inline std::string input_of(Bytes log) {
    unseal(log);
    std::string input;
    for (std::size_t at = 0; at < log.size(); at += page) {
        const std::string_view text(reinterpret_cast<const char*>(&log[at]), page);
        if (at != page) {
            input += text.substr(0, text.find_last_not_of('\0') + 1);
        }
        input += separator;
    }
    return input;
}

/// An empty second page stands for a copy of the first, as the header has one.
inline Bytes log_of(std::string_view input) {
    Bytes log;
    while (!input.empty() && log.size() < 64 * page) {
        const std::string_view text = input.substr(0, input.find(separator));
        input.remove_prefix(std::min(input.size(), text.size() + separator.size()));
        const std::size_t at = log.size();
        log.resize(at + page);
        if (at == page && text.empty()) {
            std::copy_n(log.begin(), page, log.begin() + page);
        }
        std::copy_n(reinterpret_cast<const std::byte*>(text.data()), std::min(text.size(), page),
                    &log[at]);
    }
    seal(log);
    return log;
}

}  // namespace hlog::test

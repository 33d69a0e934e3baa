#include "write/overrides.hpp"

#include <charconv>
#include <cstdlib>
#include <sstream>
#include <string_view>

#include "model/message.hpp"
#include "write/settings.hpp"

namespace hlog::write {
namespace {

/// As in "4096", "512K" or "8MiB".
std::size_t parse_size(std::string_view text) {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string_view unit = text.substr(static_cast<std::size_t>(end - text.data()));
    const std::size_t power = unit.empty() ? 0 : std::string_view("KMG").find(unit[0]) + 1;
    if (error != std::errc() ||
        (!unit.empty() && (power == 0 || (unit.size() > 1 && unit.substr(1) != "iB")))) {
        raise(ErrorCode::invalid_argument,
              "a size is a number of bytes, or one such as 512K or 8M");
    }
    return std::size_t{number} << (10 * power);
}

void apply_word(std::string_view word, Options& options) {
    constexpr std::string_view hint = "hints.";
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos || equals + 1 == word.size()) {
        raise(ErrorCode::invalid_argument,
              "each word must be NAME=VALUE, with spaces between them");
    }
    const std::string_view name = word.substr(0, equals);
    const std::string_view value = word.substr(equals + 1);
    if (name == "io") {
        options.io = parse_io(value);
    } else if (name == "compression") {
        options.compression = parse_compression(value);
    } else if (name == "block_bytes") {
        options.block_bytes = parse_size(value);
        check_sizes({.block_bytes = options.block_bytes});
    } else if (name == "extent_bytes") {
        options.extent_bytes = parse_size(value);
        check_sizes({.extent_bytes = options.extent_bytes});
    } else if (name.starts_with(hint) && name != hint) {
        options.hints[std::string(name.substr(hint.size()))] = value;
    } else {
        raise(ErrorCode::invalid_argument,
              "it can set only io, compression, block_bytes, extent_bytes and hints.NAME");
    }
}

}  // namespace

void override_options(Group& group, Options& options) {
    const char* const own = group.rank() == 0 ? std::getenv("HLOG_OPTIONS") : nullptr;
    const auto bytes = std::as_bytes(std::span(std::string_view(own != nullptr ? own : "")));
    Bytes text(bytes.begin(), bytes.end());
    group.broadcast(text, 0);
    if (text.empty()) {
        return;
    }
    on_all_ranks(group, [&] {
        std::istringstream words({reinterpret_cast<const char*>(text.data()), text.size()});
        for (std::string word; words >> word;) {
            with_context(message("'", word, "' in HLOG_OPTIONS"),
                         [&] { apply_word(word, options); });
        }
    });
}

}  // namespace hlog::write

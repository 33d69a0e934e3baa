#include "common/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "common/program.hpp"

namespace hlog::tool {

namespace {

template <class T>
std::optional<T> read_all(std::string_view text) {
    T value{};
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> read_count(std::string_view text) {
    const std::size_t e = text.find_first_of("eE");
    if (e == std::string_view::npos) {
        return read_all<std::uint64_t>(text);
    }
    const auto exponent = read_all<std::uint8_t>(text.substr(e + 1));
    std::string digits(text.substr(0, e));
    const std::size_t point = std::min(digits.find('.'), digits.size());
    digits.erase(point, 1);
    if (!exponent || digits.empty() || digits.size() > point + *exponent) {
        return std::nullopt;
    }
    digits.resize(point + *exponent, '0');
    return read_all<std::uint64_t>(digits);
}

[[noreturn]] void expected(std::string_view flag, std::string_view what, std::string_view text) {
    refuse(fmt::format("{} takes {}, not '{}'", flag, what, text));
}

}  // namespace

std::uint64_t parse_count(std::string_view flag, std::string_view text) {
    const auto count = read_count(text);
    if (!count) {
        expected(flag, "a whole number from 0 to 2^64-1", text);
    }
    return *count;
}

Range parse_range(std::string_view flag, std::string_view text) {
    const std::size_t dots = text.find("..");
    std::optional<std::uint64_t> first = dots == 0 ? 0 : read_count(text.substr(0, dots));
    std::optional<std::uint64_t> last = first;
    if (dots != std::string_view::npos) {
        last = text.size() == dots + 2 ? UINT64_MAX : read_count(text.substr(dots + 2));
    }
    if (!first || !last || text == "..") {
        expected(flag, "N or FIRST..LAST, in whole numbers from 0 to 2^64-1", text);
    }
    if (*first > *last) {
        expected(flag, "FIRST..LAST with the smaller number first", text);
    }
    return {*first, *last};
}

double parse_real(std::string_view flag, std::string_view text) {
    const auto real = read_all<double>(text);
    if (!real || !std::isfinite(*real)) {
        expected(flag, "a finite number", text);
    }
    return *real;
}

}  // namespace hlog::tool

#include "hlogdump/labels.hpp"

#include <ctime>

#include <fmt/format.h>

#include "common/text.hpp"

namespace hlog::dump {

std::string describe_counts(std::uint64_t records, std::optional<std::uint64_t> histories) {
    return fmt::format("{} from {}", tool::counted(records, "record"),
                       histories
                           ? tool::counted(*histories, "finished history", "finished histories")
                           : "an unknown number of histories");
}

std::string name_and_unit(const Column& column) {
    const std::string& unit = column.field->unit;
    return tool::terminal_safe(unit.empty() ? column.name : column.name + " [" + unit + "]");
}

std::string utc_time(std::uint64_t nanoseconds) {
    const auto seconds = static_cast<std::time_t>(nanoseconds / 1'000'000'000);
    std::tm parts{};
    char text[32];
    return {text, std::strftime(text, sizeof text, "%FT%TZ", ::gmtime_r(&seconds, &parts))};
}

std::string_view to_string(RunInfo::End end) {
    if (end == RunInfo::End::unclosed) {
        return "unclosed";
    }
    return end == RunInfo::End::closed ? "closed" : "recovered";
}

std::pair<tool::Cell, tool::Cell> cells_of(const Bounds& bounds) {
    if (bounds.min > bounds.max) {
        return {};
    }
    return {tool::cell_of(bounds.min), tool::cell_of(bounds.max)};
}

}  // namespace hlog::dump

#include "convert/units.hpp"

#include <algorithm>
#include <iterator>

#include "convert/support.hpp"

namespace hlog::convert {

namespace {

/// Ten to the `power` of the vocabulary's `base`.
struct Unit {
    std::string_view name;
    std::string_view base;
    int power;
};

constexpr Unit known_units[] = {
    {"meV", "MeV", -9}, {"eV", "MeV", -6}, {"keV", "MeV", -3}, {"MeV", "MeV", 0},
    {"GeV", "MeV", 3},  {"TeV", "MeV", 6}, {"nm", "cm", -7},   {"um", "cm", -4},
    {"mm", "cm", -1},   {"cm", "cm", 0},   {"m", "cm", 2},     {"ps", "ms", -9},
    {"ns", "ms", -6},   {"us", "ms", -3},  {"ms", "ms", 0},    {"s", "ms", 3},
};

}  // namespace

std::optional<double> unit_factor(std::string_view from, std::string_view to) {
    if (from == to) {
        return 1;
    }
    const Unit* const first = std::ranges::find(known_units, from, &Unit::name);
    const Unit* const second = std::ranges::find(known_units, to, &Unit::name);
    if (first == std::end(known_units) || second == std::end(known_units) ||
        first->base != second->base) {
        return std::nullopt;
    }
    return parse_number<double>(message("1e", first->power - second->power));
}

}  // namespace hlog::convert

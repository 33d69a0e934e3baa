/// The range and the ticks of a plot's scales.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "common/text.hpp"
#include "hlogdump/plot.hpp"

namespace hlog::dump {

namespace {

constexpr double letters_in_a_line = 2.2;  ///< What a stacked label takes along its scale.
constexpr double fewest_letters = 6;       ///< To which a bin's name is cut.
constexpr double most_letters = 16;

/// The least and the greatest of what a scale can show, with or without the error bars.
Scale span_of(std::span<const Estimate> estimates, bool logarithmic, bool with_errors) {
    Scale span{logarithmic ? DBL_MAX : 0, 0, logarithmic};
    for (const Estimate& estimate : estimates) {
        const double value = estimate.value.value_or(NAN);
        const double error = with_errors ? estimate.error.value_or(0) : 0;
        if (std::isfinite(std::abs(value) + error) && (!logarithmic || value > 0)) {
            span.low = std::min(span.low, logarithmic ? value : value - error);
            span.high = std::max(span.high, value + error);
        }
    }
    return span;
}

bool is_void(const Scale& span) {
    return span.low > span.high || (span.low == 0 && span.high == 0);
}

double room_for(const Tick& tick, bool stacked) {
    const std::size_t letters = tool::display_width(tick.label) + (tick.exponent ? 2 : 0);
    return stacked ? letters_in_a_line : static_cast<double>(letters) + 1.5;
}

/// Whether no label runs into the next.
bool labels_fit(const Scale& scale, const std::vector<Tick>& ticks, double letters, bool stacked) {
    double taken = -DBL_MAX;
    for (const Tick& tick : ticks) {
        if (!tick.label.empty()) {
            const double middle = scale.fraction(tick.value) * letters;
            const double half = room_for(tick, stacked) / 2;
            if (middle - half < std::exchange(taken, middle + half)) {
                return false;
            }
        }
    }
    return true;
}

/// Labels `value`, a multiple of `step`, in the same form as `largest`.
Tick number_tick(double value, double step, double largest) {
    const auto decade = [](double of) {
        return static_cast<int>(std::floor(std::log10(of) + 1e-9));
    };
    if (value == 0) {
        return {0, "0"};
    }
    const int last_digit = decade(step);
    if (largest < 1e6 && largest >= 1e-3) {
        return {value, fmt::format("{:.{}f}", value, std::clamp(-last_digit, 0, 17))};
    }
    const int exponent = decade(std::abs(value));
    const int digits = std::clamp(exponent - last_digit + 1, 1, 17);
    return {value, fmt::format("{:.{}g}\u00d710", value / std::pow(10, exponent), digits),
            exponent};
}

/// At multiples of 1, 2 or 5 times a power of ten: the closest that leave their labels room.
std::vector<Tick> linear_ticks(const Scale& scale, double letters, bool stacked) {
    const double rough = std::max(scale.high / 9 - scale.low / 9, scale.names.empty() ? 0.0 : 1.0);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double largest = std::max(std::abs(scale.low), std::abs(scale.high));
    for (const double factor : {1, 2, 5, 10, 20, 50}) {
        const double step = factor * power;
        if (step < rough || !std::isnormal(step)) {
            continue;
        }
        std::vector<Tick> ticks;
        for (int at = 0; at <= 9; ++at) {
            const double value = (std::ceil(scale.low / step - 1e-9) + at) * step;
            if (value - scale.high <= step * 1e-9) {
                ticks.push_back(number_tick(value, step, largest));
            }
        }
        if (labels_fit(scale, ticks, letters, stacked)) {
            return ticks;
        }
    }
    return {};
}

std::vector<Tick> decade_ticks(const Scale& scale, double letters, bool stacked) {
    const int first = static_cast<int>(std::floor(std::log10(scale.low)));
    const int last = static_cast<int>(std::ceil(std::log10(scale.high)));
    const int every = static_cast<int>((last - first) * (stacked ? 3.5 : 5.5) / letters) + 1;
    const bool few = scale.high / scale.low < 100;  // Then 2 and 5 get labels too.
    std::vector<Tick> ticks;
    for (int exponent = first; exponent <= last; ++exponent) {
        for (int digit = 1; digit <= (every == 1 ? 9 : 1); ++digit) {
            const double decade = std::pow(10, exponent);
            const double value = digit * decade;
            if (value < scale.low || value > scale.high) {
                continue;
            }
            if (few && (digit == 1 || digit == 2 || digit == 5)) {
                ticks.push_back(number_tick(value, decade, scale.high));
            } else {
                ticks.push_back(digit == 1 && exponent % every == 0 ? Tick{value, "10", exponent}
                                                                    : Tick{value});
            }
        }
    }
    return ticks;
}

}  // namespace

double Scale::fraction(double value) const {
    // Halves, because the difference of two doubles can overflow.
    const auto scaled = [this](double at) { return logarithmic ? std::log(at) : at / 2; };
    const double part = (scaled(value) - scaled(low)) / (scaled(high) - scaled(low));
    return part > 0 ? std::min(part, 1.0) : 0;
}

Scale scale_of_bins(std::vector<double> edges, bool logarithmic) {
    const auto on_scale = [=](double edge) {
        return std::isfinite(edge) && (edge > 0 || !logarithmic);
    };
    const auto first = std::ranges::find_if(edges, on_scale);
    if (first == edges.end()) {
        return {.edges = std::move(edges)};
    }
    double low = *first;
    double high = *std::find_if(edges.rbegin(), edges.rend(), on_scale);
    const double margin = low < high ? high / 10 - low / 10 : std::max(std::abs(low), 1.0);
    if (!on_scale(edges.front())) {
        low = logarithmic ? std::max(low / 10, DBL_TRUE_MIN) : std::max(low - margin, -DBL_MAX);
    }
    if (!on_scale(edges.back())) {
        high = std::min(logarithmic ? high * 10 : high + margin, DBL_MAX);
    }
    return {low, high, logarithmic, "", std::move(edges)};
}

Scale scale_of_bars(std::span<const Estimate> estimates, bool logarithmic) {
    const Scale span = span_of(estimates, logarithmic, true);
    if (is_void(span)) {
        return {logarithmic ? 0.1 : 0, 1, logarithmic};
    }
    const double low =
        logarithmic ? std::max(std::pow(10, std::floor(std::log10(span.low / 2))), DBL_TRUE_MIN)
                    : std::max(span.low * 1.05, -DBL_MAX);
    return {low, std::min(span.high * (logarithmic ? 1.5 : 1.05), DBL_MAX), logarithmic};
}

Scale scale_of_colours(std::span<const Estimate> estimates, bool logarithmic) {
    const Scale span = span_of(estimates, logarithmic, false);
    if (is_void(span) || span.low == span.high) {
        return scale_of_bars(estimates, logarithmic);
    }
    const double reach = std::max(-span.low, span.high);
    return span.low < 0 && span.high > 0 ? Scale{-reach, reach} : span;
}

std::vector<Tick> name_ticks(const Scale& scale, double letters, bool stacked) {
    std::vector<Tick> ticks;
    double room = most_letters;
    for (std::size_t bin = 0; bin < scale.names.size(); ++bin) {
        if (const double middle = scale.edges[bin] + 0.5; !scale.names[bin].empty()) {
            if (!ticks.empty() && !stacked) {
                const double apart = scale.fraction(middle) - scale.fraction(ticks.back().value);
                room = std::min(room, apart * letters - 1.5);
            }
            ticks.push_back({middle, scale.names[bin]});
        }
    }
    for (Tick& tick : ticks) {
        if (tick.label.find_first_not_of("-0123456789") != std::string::npos) {
            tick.label = tool::shortened(tick.label,
                                         static_cast<std::size_t>(std::max(room, fewest_letters)));
        }
    }
    return labels_fit(scale, ticks, letters, stacked) ? ticks : std::vector<Tick>();
}

std::vector<Tick> ticks_of(const Scale& scale, double letters, bool stacked) {
    if (std::vector<Tick> named = name_ticks(scale, letters, stacked); !named.empty()) {
        return named;
    }
    return scale.logarithmic && scale.high / scale.low >= 8 ? decade_ticks(scale, letters, stacked)
                                                            : linear_ticks(scale, letters, stacked);
}

}  // namespace hlog::dump

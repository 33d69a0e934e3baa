#pragma once

/// What is drawn of a tally, and on which scales.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hlog::dump {

/// What a bin shows.
struct Estimate {
    std::optional<double> value{};
    std::optional<double> error{};
    bool empty = true;  ///< It has no record, or no value.
};

/// Maps values from `low` to `high` onto 0 to 1.
struct Scale {
    double low = 0;
    double high = 1;
    bool logarithmic = false;
    std::string label{};
    std::vector<double> edges{};       ///< Of the bins, if it has any.
    std::vector<std::string> names{};  ///< Of bins that each hold one integer. Some may be empty.

    /// Clamped, so that what a logarithmic scale cannot show lies at 0.
    [[nodiscard]] double fraction(double value) const;
};

struct Tick {
    double value = 0;
    std::string label{};            ///< Empty for a minor tick.
    std::optional<int> exponent{};  ///< To be raised after the label, which then ends in "10".
};

/// Spans the edges, and leaves a margin for a bin that has no end on this scale.
Scale scale_of_bins(std::vector<double> edges, bool logarithmic);

/// From 0, or from the decade below the least value, to a little above the greatest error bar.
Scale scale_of_bars(std::span<const Estimate> estimates, bool logarithmic);

/// Spans the values, and 0 if linear. With both signs, 0 lies in the middle.
Scale scale_of_colours(std::span<const Estimate> estimates, bool logarithmic);

/// For a scale along which `letters` fit. Labels lie end to end along it, unless `stacked`.
std::vector<Tick> ticks_of(const Scale& scale, double letters, bool stacked);

/// Likewise, a tick for each of `Scale::names`. None if they do not fit, even when cut.
std::vector<Tick> name_ticks(const Scale& scale, double letters, bool stacked);

/// All its text is terminal-safe.
struct Plot {
    static constexpr std::size_t most_series = 32;
    static constexpr std::size_t most_cells = 1000000;

    struct Series {
        std::string name;
        std::vector<Estimate> bins;  ///< In a map, y runs fastest.
    };

    std::string title{};
    std::vector<std::string> notes{};
    Scale x{};
    Scale y{};
    std::optional<Scale> colours{};  ///< Makes it a map, of its one series.
    bool to_scale = false;           ///< A unit is as long on x as on y.
    std::vector<Series> series{};    ///< Those with a name are in the legend.
};

/// Refuses a file that exists and is not an SVG: a slip must not cost a log. Also refuses a
/// name whose extension is that of another format.
void check_svg_destination(const std::filesystem::path& path);

void write_svg(const Plot& plot, const std::filesystem::path& path);

}  // namespace hlog::dump

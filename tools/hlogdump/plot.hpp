#pragma once

/// A histogram as both the terminal and the SVG draw it.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hlog::dump {

/// Maps values from `low` to `high` onto 0 to 1.
struct Axis {
    double low = 0;
    double high = 1;
    bool logarithmic = false;
    std::string label{};

    /// Clamped, so that what a logarithmic axis cannot show lies at 0.
    [[nodiscard]] double fraction(double value) const;
};

/// All its text is terminal-safe.
struct Plot {
    struct Bar {
        double low = 0;
        double high = 0;
        double value = 0;
        std::optional<double> error{};
        /// Of the one value that a bin of integers holds, unless no record has it.
        std::optional<std::string> name{};
    };

    std::string title{};
    std::vector<std::string> notes{};
    Axis x{};
    Axis y{};
    std::vector<Bar> bars{};
};

/// Refuses a file that exists and is not an SVG: a slip must not cost a log. Also refuses a
/// name whose extension is that of another format.
void check_svg_destination(const std::filesystem::path& path);

void write_svg(const Plot& plot, const std::filesystem::path& path);

}  // namespace hlog::dump

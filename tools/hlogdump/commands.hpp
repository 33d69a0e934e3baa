#pragma once

/// What hlogdump can be asked for. main.cpp reads the flags, and calls one of these.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <hlog/reader.hpp>
#include <hlog/tally.hpp>

#include "common/output.hpp"
#include "common/program.hpp"
#include "common/selection.hpp"
#include "hlogdump/rows.hpp"

namespace hlog::dump {

/// How many records are shown unless more are asked for.
inline constexpr std::uint64_t first_records = 10;

/// What each bin of an axis is divided by.
enum class Scaling : std::uint8_t { none, width, lethargy };

/// One --hist, with the flags of its bins.
struct AxisRequest {
    std::string expression;
    Binning binning;
    std::optional<Binning::Limits> integers;  ///< An end that was left out is infinite.
    Scaling scaling = Scaling::none;
};

struct PlotRequest {
    std::optional<std::string> svg;
    std::optional<std::string> title;
    std::optional<std::string> x_label;
    std::optional<std::string> y_label;
    std::optional<std::string> z_label;
    std::vector<std::string> legend;
    std::optional<Binning::Limits> values;  ///< The ends of the scale of bars or of colours.
    bool log_y = false;
    bool log_z = false;
};

struct Request {
    std::vector<std::string> files;  ///< A command is given the first, already open.
    tool::Selection selection;
    std::optional<Format> format;
    bool json = false;
    std::optional<std::string> weight;
    std::vector<AxisRequest> axes;
    ErrorsOver errors = ErrorsOver::histories;
    std::uint64_t threads = 0;
    PlotRequest plot;
    std::string other;
    double rtol = 0;
};

/// Each writes to `out`, and returns the exit code for a log without damage.
using Command = tool::ExitCode(const Reader& reader, const Request& request, tool::Output& out);

Command show_overview;
Command show_summary_json;
Command show_blocks;
Command show_sizes;
Command show_records;
Command show_first_records;
Command show_statistics;
Command show_histogram;
Command show_diff;

/// These two give their own notices of the log's state.
Command verify;
Command follow;

}  // namespace hlog::dump

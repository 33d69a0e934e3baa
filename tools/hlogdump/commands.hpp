#pragma once

/// What hlogdump can be asked for. main.cpp reads the flags, and calls one of these.

#include <cstdint>
#include <optional>
#include <string>

#include <hlog/reader.hpp>
#include <hlog/statistics.hpp>

#include "common/output.hpp"
#include "common/program.hpp"
#include "common/selection.hpp"
#include "hlogdump/rows.hpp"

namespace hlog::dump {

/// How many records are shown unless more are asked for.
inline constexpr std::uint64_t first_records = 10;

struct Request {
    std::string file;
    tool::Selection selection;
    std::optional<Format> format;
    bool json = false;
    std::optional<std::string> weight;
    std::string hist;
    Binning binning;
    bool log_y = false;
    std::optional<std::string> svg;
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

#pragma once

/// What the programs share of CLI11. It is slow to compile: include it in one file per program.
///
///     int main(int argc, char** argv) {
///         return run_program("name", [&] {
///             CLI::App app("What it does.", "name");
///             add_count(app, "--histories", histories, "How many to run");
///             return parse_arguments(app, argc, argv) ? work() : exit_ok;
///         });
///     }

#include <cstdint>
#include <functional>
#include <string>

#include <CLI/CLI.hpp>

#include <hlog/options.hpp>

#include "common/numbers.hpp"
#include "common/program.hpp"
#include "common/selection.hpp"

namespace hlog::tool {

/// Adds --version and parses. Returns false once it has answered --help or --version, on
/// standard output unless `quiet`. A wrong call raises `ErrorCode::invalid_argument`.
inline bool parse_arguments(CLI::App& app, int argc, char** argv, bool quiet = false) {
    app.set_version_flag("--version", app.get_name() + " " + HLOG_VERSION);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 206
    app.get_formatter()->enable_footer_formatting(false);  // It would rewrap the examples.
#endif
    try {
        app.parse(argc, argv);
        return true;
    } catch (const CLI::Success& request) {
        if (!quiet) {
            app.exit(request);
        }
        return false;
    } catch (const CLI::ParseError& error) {
        refuse(std::string(error.what()) + "; see " + app.get_name() + " --help");
    }
}

/// An option whose text goes to `store`. The help shows its value as `placeholder`.
inline CLI::Option* add_text(CLI::App& app, const std::string& flag, const std::string& placeholder,
                             const std::function<void(const std::string&)>& store,
                             const std::string& help) {
    return app.add_option_function<std::string>(flag, store, help)->type_name(placeholder);
}

/// An option for a `std::uint64_t`, or an optional one, read by `parse_count`. CLI11's own
/// conversion would take "010" for 8.
template <class Target>
CLI::Option* add_count(CLI::App& app, const std::string& flag, Target& target,
                       const std::string& help) {
    static_assert(sizeof(Target) >= sizeof(std::uint64_t));
    const auto store = [flag, &target](const std::string& text) {
        target = parse_count(flag, text);
    };
    return add_text(app, flag, "N", store, help);
}

/// A number of bytes, with or without a unit such as K or GiB. Units are powers of 1024.
inline std::uint64_t parse_bytes(const std::string& flag, const std::string& text) {
    // CLI11 would take a leading 0 for octal, and let a negative number wrap.
    std::string size = text;
    while (size.starts_with('0') && size.find_first_of("0123456789", 1) == 1) {
        size.erase(0, 1);
    }
    try {
        if (size.find_first_of("0123456789") == 0) {
            CLI::AsSizeValue(false).operator()(size);
            return parse_count(flag, size);
        }
    } catch (const CLI::ValidationError&) {  // NOLINT(bugprone-empty-catch): refused below.
    }
    refuse(flag + " takes a size such as 4096, 64K, 256M or 2G, not '" + text + "'");
}

/// Adds --memory.
inline CLI::Option* add_memory(CLI::App& app, std::size_t& memory_bytes) {
    const auto store = [&memory_bytes](const std::string& text) {
        memory_bytes = parse_bytes("--memory", text);
        if (memory_bytes < std::size_t{1} << 20) {
            refuse("--memory takes 1M or more, not '" + text + "'");
        }
    };
    return add_text(app, "--memory", "SIZE", store,
                    "Memory for sorting (256M); the rest goes to TMPDIR");
}

/// Adds --compress and --precision, for options that have both.
template <class Options>
void add_storage_flags(CLI::App& app, Options& options) {
    add_text(
        app, "--compress", "HOW",
        [&options](const std::string& name) { options.compression = parse_compression(name); },
        "Lossless compression: none, fast or small");
    add_text(
        app, "--precision", "BITS",
        [&options](const std::string& text) { options.precision = parse_precision(text); },
        "Round floats to this many bits of mantissa: 23, or by field, as x=23,ux=15");
}

/// Adds --table, --fields, --history, --batch, --rank, --where, --ordered, --memory, --skip and
/// --limit.
inline void add_selection_flags(CLI::App& app, Selection& selection) {
    Query& query = selection.query;
    const auto add_range = [&app](const std::string& flag, std::optional<Range>& range,
                                  const std::string& help) {
        const auto store = [flag, &range](const std::string& text) {
            range = parse_range(flag, text);
        };
        return add_text(app, flag, "N[..M]", store, help);
    };
    const auto store_fields = [&selection](const std::string& text) { selection.fields = text; };
    const auto store_table = [&selection](const std::string& text) { selection.table = text; };
    const auto store_where = [&query](const std::string& text) {
        if (text.empty()) {
            refuse("--where takes an expression, such as 'E > 1e6'");
        }
        query.where = text;
    };
    for (CLI::Option* option : {
             add_text(app, "--table", "NAME", store_table, "This table, of a log that has several"),
             add_text(app, "--fields", "A,B", store_fields, "These fields or columns: E,r,u[2]"),
             add_range("--history", query.history, "The histories with these IDs"),
             add_range("--batch", query.batch, "The histories of these batches"),
             add_range("--rank", query.rank, "The histories that these ranks wrote"),
             add_text(app, "--where", "EXPR", store_where, "The records that pass a C-like filter"),
             app.add_flag_callback(
                 "--ordered", [&query] { query.order = Order::key; }, "In (batch, key) order"),
             add_memory(app, query.memory_bytes),
             add_count(app, "--skip", query.skip, "Pass over the first N records"),
             add_count(app, "--limit", query.limit, "Stop after N records"),
         }) {
        option->group("Selection");
    }
}

}  // namespace hlog::tool

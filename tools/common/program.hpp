#pragma once

/// How every program reports and ends.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include <hlog/reader.hpp>

namespace hlog::tool {

/// Scripts rely on these.
enum ExitCode : int {
    exit_ok = 0,
    exit_different = 1,
    exit_error = 2,     ///< A wrong call, an unreadable file, or not a log.
    exit_damaged = 3,   ///< What is intact was still delivered.
    exit_unclosed = 4,  ///< No damage was found, but completeness is unknown.
};

/// The whole of a `main`: returns what `body` returns, or prints what it throws and returns
/// `exit_damaged` or `exit_error`. A failed write to standard output is an error, but a closed
/// pipe ends the program quietly.
int run_program(std::string_view name, const std::function<int()>& body);

/// Prints "program: message" on standard error, terminal-safe.
void notice(std::string_view message);

/// Raises `ErrorCode::invalid_argument`.
[[noreturn]] void refuse(const std::string& message);

/// Opens a log so that damage is skipped. Call `report_state` after reading.
Reader open_skipping_damage(const std::filesystem::path& path);

/// Gives notice of the damage met so far, each piece once in the program's life.
void report_damage(const Reader& reader);

/// Gives notice of the damage met so far, and of a log that is not closed. Returns
/// `exit_damaged` or `exit_ok`.
ExitCode report_state(const Reader& reader);

}  // namespace hlog::tool

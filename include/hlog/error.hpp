#pragma once

#include <stdexcept>
#include <string>

#include <hlog/export.hpp>

namespace hlog {

/// Why a call failed. The numbers are stable, and are the C API's status codes.
enum class ErrorCode {
    invalid_argument = 1,  ///< The call itself is wrong.
    limit = 2,             ///< The input is past one of the limits in <hlog/limits.hpp>.
    not_found = 3,         ///< A file or directory is missing.
    exists = 4,            ///< The output is already there.
    busy = 5,              ///< Another job is writing the log.
    io = 6,                ///< The file system or MPI failed.
    no_space = 7,          ///< The disk, the quota or the file-size limit is exhausted.
    not_a_log = 8,         ///< The file is not in the expected format.
    unsupported = 9,       ///< The file or the request needs something that is not available.
    damaged = 10,          ///< Stored data is missing or fails its checks.
    mismatch = 11,         ///< Two schemas, or two ranks, disagree.
    aborted = 12,          ///< A rank gave up through `fail()`.
};

/// The one exception type. Its message names the file, the rank, the cause and the remedy,
/// as far as each applies. It may quote names from a file, byte for byte.
class HLOG_API Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

}  // namespace hlog

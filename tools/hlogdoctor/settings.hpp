#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace hlog::doctor {

struct Settings {
    std::filesystem::path directory;
    std::vector<std::string> probes;
    std::uint64_t timeout_seconds = 60;
    std::uint64_t bytes_per_rank = std::uint64_t{256} << 20;
    std::uint64_t transfer_bytes = std::uint64_t{1} << 30;
    /// The command that starts a job, to which the program and its arguments are added.
    std::vector<std::string> launcher;
    /// This process's rank, if a launcher started it.
    std::optional<std::uint64_t> launched_rank;

    /// The time for a job to start, which a short limit for probes does not cut.
    [[nodiscard]] std::uint64_t start_seconds() const {
        return timeout_seconds > 60 ? timeout_seconds : 60;
    }
};

}  // namespace hlog::doctor

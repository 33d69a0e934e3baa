#pragma once

#include <cstdint>

#include <hlog/progress.hpp>

namespace hlog {

/// A long call, as this thread's `ProgressScope` sees it. Without a scope it does nothing. Of
/// nested tasks only the outermost is measured. Other threads have no scope, so the one that starts
/// them must go on reporting while it waits.
class HLOG_API Task {
public:
    enum class Units : std::uint8_t {
        own,             ///< Only `advance` counts.
        records_loaded,  ///< So do the records of each block that a query loads.
    };

    /// `total` is 0 if unknown.
    explicit Task(std::uint64_t total, Units units = Units::own);
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

    /// Counts `units` more as done, and calls `poll`.
    void advance(std::uint64_t units);

    /// Counts for this thread's task, if its units are `Units::records_loaded`.
    static void count_loaded(std::uint64_t records);

    /// Reports the progress so far. Throws if the user cancels. Every read of a frame calls it; so
    /// must any other loop that can take a tenth of a second.
    static void poll();

    /// Whether this thread has a scope, so that a total is worth working out.
    [[nodiscard]] static bool is_watched();

private:
    ProgressScope* measured_ = nullptr;
};

}  // namespace hlog

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

#include <hlog/export.hpp>
#include <hlog/progress.hpp>

namespace hlog {

/// A file that appears under its name only when it is complete.
///
///     OutputFile output("out.npy", force, inputs);
///     write_and_close(output.path());
///     output.commit();
class HLOG_API HLOG_DEPRECATED("it is for hlog's own tools") OutputFile {
public:
    /// Refuses a `destination` that is one of `inputs`, is not a regular file, is a log that a job
    /// is writing, or exists unless `force` is set.
    OutputFile(const std::filesystem::path& destination, bool force,
               std::span<const std::filesystem::path> inputs = {});
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    /// Removes whatever was not committed.
    ~OutputFile();

    /// Where to create the file: under the destination's name, in a new directory beside it that
    /// is called `hlog-partial-XXXXXX`.
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Syncs the file, which must be closed, and gives it its name in one step. Without `force`,
    /// refuses a destination that has appeared in the meantime.
    void commit();

private:
    std::filesystem::path destination_;
    std::filesystem::path path_;
    bool force_;
    int process_;
};

}  // namespace hlog

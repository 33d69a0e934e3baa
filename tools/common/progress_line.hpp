#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace hlog::tool {

/// One line on standard error, if that is a terminal. Short work never shows it, and it is erased
/// at the end.
class ProgressLine {
public:
    explicit ProgressLine(std::string_view label);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { erase(); }

    /// As `hlog::Progress`. Without a total, `done` counts records.
    void update(std::uint64_t done, std::uint64_t total);

    /// Makes way for other output. The next update that is due shows the line again.
    static void erase();

    [[nodiscard]] bool on_terminal() const { return on_terminal_; }

private:
    using Clock = std::chrono::steady_clock;

    std::string_view label_;
    bool on_terminal_;
    Clock::time_point due_;
};

}  // namespace hlog::tool

#include "common/progress_line.hpp"

#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "common/text.hpp"

namespace hlog::tool {
namespace {

constexpr std::chrono::milliseconds update_interval{200};

bool line_shown = false;

}  // namespace

ProgressLine::ProgressLine(std::string_view label)
    : label_(label),
      on_terminal_(::isatty(STDERR_FILENO) == 1),
      due_(Clock::now() + update_interval) {}

void ProgressLine::update(std::uint64_t done, std::uint64_t total) {
    if (!on_terminal_ || Clock::now() < due_) {
        return;
    }
    due_ = Clock::now() + update_interval;
    line_shown = true;
    std::string amount = done == 0 ? "..." : counted(done, "record");
    if (total != 0) {
        amount = fmt::format("{:.0f}%", 100.0 * double(done) / double(total));
    }
    std::fputs(fmt::format("\r{}: {}\x1b[K", label_, amount).c_str(), stderr);
}

void ProgressLine::erase() {
    if (std::exchange(line_shown, false)) {
        std::fputs("\r\x1b[K", stderr);
    }
}

}  // namespace hlog::tool

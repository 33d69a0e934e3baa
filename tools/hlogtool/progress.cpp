#include "hlogtool/progress.hpp"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <string>

#include <fmt/format.h>

#include "common/text.hpp"

namespace hlog::tool {
namespace {

using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t received = 0;

struct Interrupted {};

void note_signal(int signal) {
    received = signal;
    std::signal(signal, SIG_DFL);
}

/// One line on the terminal, which short work never shows and which is erased at the end.
class ProgressLine {
public:
    explicit ProgressLine(std::string_view label) : label_(label) {}
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() {
        if (shown_) {
            std::fputs("\r\x1b[K", stderr);
        }
    }

    void update(std::uint64_t done, std::uint64_t total) {
        if (!on_terminal_ || Clock::now() < due_) {
            return;
        }
        due_ = Clock::now() + interval;
        shown_ = true;
        const std::string amount =
            total == 0 ? counted(done, "record")
                       : fmt::format("{:.0f}%", 100.0 * double(done) / double(total));
        std::fputs(fmt::format("\r{}: {}\x1b[K", label_, amount).c_str(), stderr);
    }

private:
    static constexpr std::chrono::milliseconds interval{200};

    std::string_view label_;
    bool on_terminal_ = ::isatty(STDERR_FILENO) == 1;
    bool shown_ = false;
    Clock::time_point due_ = Clock::now() + interval;
};

}  // namespace

void with_progress(std::string_view label, const std::function<void(const Progress&)>& work) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(signal, note_signal) == SIG_IGN) {
            std::signal(signal, SIG_IGN);  // As under nohup.
        }
    }
    try {
        ProgressLine line(label);
        work([&](std::uint64_t done, std::uint64_t total) {
            if (received != 0) {
                throw Interrupted();
            }
            line.update(done, total);
        });
    } catch (...) {
        if (received == 0) {
            throw;
        }
    }
    if (received != 0) {
        std::raise(received);
    }
}

}  // namespace hlog::tool

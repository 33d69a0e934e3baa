#include "hlogtool/progress.hpp"

#include <csignal>

#include "common/progress_line.hpp"

namespace hlog::tool {
namespace {

volatile std::sig_atomic_t received = 0;

struct Interrupted {};

void note_signal(int signal) {
    received = signal;
    std::signal(signal, SIG_DFL);
}

void stop_if_signalled() {
    if (received != 0) {
        throw Interrupted();
    }
}

}  // namespace

void with_progress(std::string_view label, const std::function<void(const Progress&)>& work) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        if (std::signal(signal, note_signal) == SIG_IGN) {
            std::signal(signal, SIG_IGN);  // As under nohup.
        }
    }
    try {
        ProgressLine line(label);
        // Opening, sorting and packing take time between two reports of the work itself.
        const ProgressScope scope([](std::uint64_t, std::uint64_t) { stop_if_signalled(); });
        work([&](std::uint64_t done, std::uint64_t total) {
            stop_if_signalled();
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

#include <hlog/stop.hpp>

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace hlog {
namespace {

std::atomic<pid_t> catching_process = 0;
std::atomic<bool> stop_signal_came = false;

void note_stop_signal(int number) {
    if (::getpid() == catching_process) {
        stop_signal_came = true;
    } else {
        // A forked child never asks, and a pool of workers relies on SIGTERM to end them.
        std::signal(number, SIG_DFL);
        std::raise(number);
    }
}

}  // namespace

void catch_stop_signals() noexcept {
    catching_process = ::getpid();
    struct sigaction action {};
    action.sa_handler = note_stop_signal;
    action.sa_flags = SA_RESTART;
    ::sigaction(SIGTERM, &action, nullptr);
    ::sigaction(SIGUSR1, &action, nullptr);
}

bool stop_requested() noexcept {
    return stop_signal_came;
}

}  // namespace hlog

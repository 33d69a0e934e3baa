#include "hlogdoctor/patience.hpp"

#include <unistd.h>

#include <csignal>
#include <string>

#include "hlogdoctor/job.hpp"

namespace hlog::doctor {

namespace {

constexpr std::uint64_t smallest_trial = 64 << 10;
constexpr std::uint64_t trial_growth = 16;
/// A write may be this many times slower than the smaller one before it.
constexpr double slowdown = 4;

std::string last_words;

void give_up(int /*signal*/) {
    [[maybe_unused]] const ssize_t written =
        ::write(STDOUT_FILENO, last_words.data(), last_words.size());
    ::_exit(1);
}

void allow(const Settings& settings, double extra_seconds) {
    const std::uint64_t seconds =
        settings.timeout_seconds + static_cast<std::uint64_t>(extra_seconds);
    give_up_after(seconds);
    tell({"any", Verdict::working, std::to_string(seconds)});
}

}  // namespace

void give_up_after(std::uint64_t seconds) {
    if (last_words.empty()) {
        last_words = encode({"any", Verdict::hung});
        std::signal(SIGALRM, give_up);
    }
    ::alarm(static_cast<unsigned>(seconds));
}

double time_transfer(const Settings& settings, std::uint64_t bytes,
                     const std::function<void(std::uint64_t bytes)>& write) {
    const std::uint64_t less = bytes / trial_growth;
    const double trial = less >= smallest_trial ? time_transfer(settings, less, write) : 0;
    allow(settings, slowdown * trial_growth * trial);
    together([&] {
        if (rank() == 0) {
            for (const auto& entry : std::filesystem::directory_iterator(settings.directory)) {
                std::filesystem::remove(entry);
            }
        }
    });
    const double seconds = slowest([&] { write(bytes); });
    allow(settings, seconds);  // For removing the files.
    return seconds;
}

}  // namespace hlog::doctor

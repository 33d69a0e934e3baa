#include "write/takeover.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "model/message.hpp"
#include "read/open/log_file.hpp"
#include "write/extent_map.hpp"

namespace hlog::write {
namespace {

constexpr std::int64_t quiet_minutes = 10;

bool is_assumed_dead() {
    const char* const value = std::getenv("HLOG_ASSUME_DEAD");
    return value != nullptr && std::string_view(value) == "1";
}

/// Whether `file` is an unclosed log whose writers' lock this host might not see.
bool could_hide_a_writer(const io::File& file) {
    bool hides = false;
    const auto failure = failure_of([&] {
        std::vector<Damage> ignored;
        const read::LogFile log({std::shared_ptr<void>(), &file}, read::read_header(file, ignored));
        const auto slot = read::current(log.slots());
        if (slot && !slot->closed) {
            hides = file.writer() == Liveness::unknown ||
                    !log.run_start(slot->run_start, slot->run).locked;
        }
    });
    // Another kind of file has no writer, and what is wrong with a log is for its reader to say.
    if (failure && failure->code() == ErrorCode::io) {
        raise(*failure);
    }
    return hides;
}

}  // namespace

void refuse_if_perhaps_live(const io::File& file) {
    const std::int64_t age = file.seconds_since_write();
    if (age < 60 * quiet_minutes && !is_assumed_dead() && could_hide_a_writer(file)) {
        raise(ErrorCode::busy, "another job may be writing it: it is unclosed, was written ",
              std::max<std::int64_t>(age, 0),
              " s ago, and its file system's locks are not known to reach other hosts; if that "
              "job has ended, set HLOG_ASSUME_DEAD=1, or wait until the log has not changed for ",
              quiet_minutes, " minutes");
    }
}

void take_over(io::File& file) {
    file.lock(true);
    refuse_if_perhaps_live(file);
}

std::uint64_t past_late_writes(const io::File& file, const format::Footer& run,
                               std::uint64_t frames_end) {
    // Claims do not show in the file's size. But each writer has at most two extents that the
    // servers have not seen. Twice that allows for hosts with unequal numbers of writers.
    constexpr std::uint64_t extents_per_writer = 4;
    constexpr std::uint64_t widest_gap = std::uint64_t{1} << 40;
    const bool spans_hosts = file.file_system().is_remote() || !run.start.locked;
    const Ramp ramp = ramp_of(run);
    const std::uint64_t unseen =
        std::min(extents_per_writer * ramp.writers, widest_gap / run.start.extent_bytes);
    const ExtentMap extents(run.run_start, run.start.extent_bytes, ramp);
    const std::uint64_t last_seen = extents.number_at(std::max(file.size(), frames_end) - 1);
    return extents.at(last_seen + (spans_hosts ? unseen : 0)).end;
}

}  // namespace hlog::write

// Works out where a resume must start, so that it passes over no missing history.

#include <algorithm>
#include <map>

#include "model/message.hpp"
#include "read/open/source.hpp"

namespace hlog {
namespace {

/// The lowest batch in which a writer was at close, from the frame headers. Writers that left no
/// frame cannot be told from idle ones, and do not count.
std::uint64_t lowest_open_batch(const read::LogFile& log, const read::Run& run) {
    const format::Footer& footer = run.footer;
    std::uint64_t lowest = footer.resume_batch;
    if (lowest == footer.start.first_batch || footer.start.ranks * footer.start.threads == 1) {
        return lowest;
    }
    std::map<std::uint64_t, std::uint64_t> batch_of_writer;
    log.frames.scan(footer.run_start, run.footer_offset, [&](std::uint64_t, const auto& header) {
        if (header.run == run.number &&
            (header.kind == format::Kind::block || header.kind == format::Kind::marker)) {
            std::uint64_t& batch = batch_of_writer[header.progress.writer];
            batch = std::max(batch, header.progress.open_batch);
        }
    });
    for (const auto& [writer, batch] : batch_of_writer) {
        lowest = std::min(lowest, batch);
    }
    return lowest;
}

/// Whether the attributes that merge and filter add name an input that was unclosed or damaged.
bool had_incomplete_input(const Attributes& attributes) {
    return std::any_of(attributes.begin(), attributes.end(), [](const auto& attribute) {
        const auto& [name, value] = attribute;
        return name.starts_with("hlog.source.") && name.ends_with(".state") &&
               value != Attribute(std::string(to_string(State::closed)));
    });
}

/// How far one run got, if it is open or its footer is of release 1.0.
ResumePoint reached_by(const read::LogFile& log, const read::Run& run) {
    if (run.is_open() || run.footer.recovered) {
        return {run.footer.resume_batch, run.footer.resume_batch};
    }
    if (run.number == 0 && had_incomplete_input(run.footer.start.attributes)) {
        return {};
    }
    const std::uint64_t batch = lowest_open_batch(log, run);
    return {batch, std::max(batch, batch + 1)};
}

ResumePoint resume_point_of(const read::LogFile& log, const std::vector<read::Run>& runs) {
    // Nothing before a footer that has the answer, or before a rollback, matters.
    auto run = runs.end() - 1;
    while (run != runs.begin() && !run->footer.ended_batches && !run->footer.start.rollback) {
        --run;
    }
    ResumePoint point = run->footer.ended_batches
                            ? ResumePoint{run->footer.resume_batch, *run->footer.ended_batches}
                            : reached_by(log, *run);
    while (++run != runs.end()) {
        // Release 1.0 could start a run past an incomplete batch, which then stayed so.
        if (run->footer.start.first_batch <= point.batch) {
            point = reached_by(log, *run);
        }
    }
    return point;
}

}  // namespace

ResumePoint detail::Source::resume_point() const {
    const auto known = catalog();
    const ResumePoint point =
        known->runs.empty() ? ResumePoint{} : resume_point_of(log, known->runs);
    const std::lock_guard lock(mutex_);
    return {std::min(point.batch, first_dropped_batch_),
            std::min(point.ended, first_dropped_batch_)};
}

ResumePoint Reader::resume_point() const {
    return with_context(path(), [this] { return source_->resume_point(); });
}

}  // namespace hlog

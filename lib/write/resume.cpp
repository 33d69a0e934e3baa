#include "write/resume.hpp"

#include "model/message.hpp"
#include "write/open.hpp"
#include "write/takeover.hpp"

namespace hlog::write {
namespace {

using SourcePointer = std::shared_ptr<detail::Source>;

SourcePointer read_checking_all(io::File& file, const std::string& path) {
    const std::shared_ptr<const io::File> borrowed(std::shared_ptr<void>(), &file);
    return detail::Source::open(borrowed, path, {}, read::Check::all);
}

/// A frame that lacks only zeros at the end of the file becomes whole once the file grows. Grow it
/// first, or a reader could be shown a block that the footer then lists as torn.
void complete_last_frame(detail::Source& source, io::File& file) {
    if (const std::uint64_t end = source.catalog()->frames_end;
        source.catalog()->runs.back().is_open() && file.size() < end) {
        file.truncate(end);
        source.refresh();
    }
}

/// Gives the open run an index and a footer.
void close_open_run(detail::Source& source, io::File& file, Backend& backend, ResumePoint point) {
    const auto catalog = source.catalog();
    const read::Run& run = catalog->runs.back();
    const std::uint64_t extent_bytes = run.footer.start.extent_bytes;
    const Target target{.file = &file,
                        .layout = &source.log.layout,
                        .id = source.log.header.id,
                        .run = run.number,
                        .extent_bytes = extent_bytes};
    FrameWriter out(target, past_late_writes(file, run.footer.start, catalog->frames_end));
    IndexBuilder index;
    for (const format::Entry& entry : run.top) {
        index.add(entry, out);
    }
    RunLedger ledger{source.log.header.bytes, catalog->generation, run.footer};
    ledger.footer.root = index.finish(out);
    ledger.footer.recovered = true;
    ledger.footer.resume_batch = point.batch;
    ledger.footer.ended_batches = point.ended;
    ledger.footer.time = backend.now();
    file.sync();
    commit_end(target, ledger, out.end().value(), true);
}

void check_same_log(const format::Header& header, const detail::OpenLog& log) {
    if (const auto difference = log.layout.schema.difference(header.schema)) {
        raise(ErrorCode::mismatch, "the schema differs from the log's: ", *difference);
    }
    if (header.histories_known != log.options.histories_known ||
        header.grouping_known != log.options.grouping_known) {
        raise(ErrorCode::mismatch, "histories_known and grouping_known must be as at its creation");
    }
    if (header.compression == Compression::none && log.options.compression != Compression::none) {
        raise(ErrorCode::mismatch,
              "it was created without compression, and cannot gain it; resume without, or first "
              "copy it with 'hlogtool merge --compress'");
    }
    const KeptBits given = kept_bits(header.schema, log.options.precision);
    const KeptBits lowest = coarser(given.empty() ? header.kept_bits : given,
                                    kept_bits(header.schema, log.options.source_precision));
    if (lowest != header.kept_bits) {
        raise(ErrorCode::mismatch, "its precision is ",
              to_string(precision_of(header.schema, header.kept_bits)),
              ", and a resume cannot change that to ",
              to_string(precision_of(header.schema, lowest)));
    }
}

std::uint64_t first_batch_from(ResumePoint point, std::optional<std::uint64_t> rollback) {
    if (!rollback) {
        return point.batch;
    }
    if (*rollback >= point.ended) {
        raise(ErrorCode::invalid_argument, "cannot roll back to batch ", *rollback,
              ", which some writer never ended; ",
              point.ended != 0 ? message("the last one that all ended is ", point.ended - 1)
                               : "there is none that all ended");
    }
    return *rollback + 1;
}

}  // namespace

void prepare_resume(detail::OpenLog& log) {
    const SourcePointer source = read_checking_all(*log.file, log.path);
    const format::Header& header = source->log.header;
    const auto rollback = log.options.rollback_to_batch;
    check_same_log(header, log);
    complete_last_frame(*source, *log.file);
    Plan& plan = log.plan;
    const ResumePoint point = source->resume_point();
    plan.first_batch = first_batch_from(point, rollback);
    plan.run = source->catalog()->runs.back().number + 1;
    if (plan.run == format::most_runs) {
        raise(ErrorCode::limit,
              "it has the most runs that a log can have; merge it into a new one");
    }
    if (log.layout.keyed && !rollback) {
        plan.finished = read::finished_ids(source, plan.first_batch);
    }
    const Query kept{.batch = Range{0, rollback.value_or(UINT64_MAX)}};
    plan.resumed_histories = Reader(source).count(kept).histories.value_or(0);
    if (source->catalog()->runs.back().is_open()) {
        close_open_run(*source, *log.file, *log.backend, point);
        source->refresh();
    }
    const auto catalog = source->catalog();
    plan.id = header.id;
    plan.compression =
        log.options.compression == Compression::none ? header.compression : log.options.compression;
    plan.kept_bits = header.kept_bits;
    plan.header_bytes = header.bytes;
    log.ledger.generation = catalog->generation;
    log.ledger.footer.previous = catalog->runs.back().footer_offset;
    log.ledger.footer.run_start = format::pad(std::max(log.file->size(), catalog->frames_end));
    log.ledger.footer.start.rollback = rollback.has_value();
    log.ledger.footer.start.attributes = log.options.attributes;
}

Recovery recover(Backend& backend, const std::string& path) {
    return with_context(path, [&] {
        const std::unique_ptr<io::File> file = backend.open(path, false, {});
        take_over(*file);
        const SourcePointer source = read_checking_all(*file, path);
        complete_last_frame(*source, *file);
        const auto catalog = source->catalog();
        const read::Run& last = catalog->runs.back();
        if (last.is_open()) {
            close_open_run(*source, *file, backend, source->resume_point());
            backend.sync_name(path);
        }
        file->close();
        return Recovery{!last.is_open(), last.is_open() ? last.torn_blocks() : 0};
    });
}

}  // namespace hlog::write

#include "write/resume.hpp"

#include "model/message.hpp"
#include "model/threads.hpp"
#include "write/index_builder.hpp"
#include "write/open.hpp"
#include "write/restart/id_lists.hpp"
#include "write/restart/shared_log.hpp"
#include "write/restart/thread_group.hpp"
#include "write/shared_tail.hpp"
#include "write/takeover.hpp"

namespace hlog::write {
namespace {

std::shared_ptr<const io::File> borrowed(const io::File& file) {
    return {std::shared_ptr<void>(), &file};
}

/// Collective. Gives the open run an index and a footer, with `point` as rank 0 has it. Returns, on
/// rank 0, the ledger with that footer, and its offset.
std::pair<RunLedger, std::uint64_t> close_open_run(Group& group, const SharedLog& shared,
                                                   io::File& file, Backend& backend,
                                                   ResumePoint point) {
    const read::LogFile& log = shared.source->log;
    const auto catalog = shared.source->catalog();
    const read::Run& run = catalog->runs.back();
    const Target target{.file = &file,
                        .layout = &log.layout,
                        .id = log.header.id,
                        .run = run.number,
                        .extent_bytes = run.footer.start.extent_bytes};
    std::uint64_t start = 0;
    on_all_ranks(group, [&] { start = past_late_writes(file, run.footer, catalog->frames_end); });
    SharedTail tail(group, target, group.max(start), backend.sharing().page_bytes);
    RunLedger ledger{log.header.bytes, catalog->generation, run.footer};
    ledger.footer.root = tail.write_index([&shared](FrameWriter& out) {
        IndexBuilder index;
        for (const read::Survey::FoundBlock& found : shared.open_blocks) {
            index.add(found.entry, out);
        }
        return index.finish(out);
    });
    on_all_ranks(group, [&file] { file.sync(); });
    on_all_ranks(group, [&] {
        if (group.rank() == 0) {
            ledger.footer.recovered = true;
            ledger.footer.resume_batch = point.batch;
            ledger.footer.ended_batches = point.ended;
            ledger.footer.time = backend.now();
            commit_end(target, ledger, tail.end(), true);
        }
    });
    return {std::move(ledger), tail.end()};
}

/// Whether the run was killed before its writers had filled a fair part of a default extent each.
bool was_killed_early(const format::Footer& run, const Layout& layout) {
    const format::Summary all = run.root ? run.root->summary : format::Summary{};
    const std::uint64_t bytes = all.record_bytes(layout) + all.blocks * format::page_bytes;
    return run.recovered && bytes / (run.start.ranks * run.start.threads) < 1 << 20;
}

/// Collective. The IDs finished in the batches from `first_batch` on. Reads only the blocks whose
/// summaries do not give their IDs, and that `ids` has not seen yet.
IdTable finished_ids(Group& group, SharedLog& shared, FinishedIds& ids, std::uint64_t first_batch) {
    detail::Source& source = *shared.source;
    const auto catalog = source.catalog();
    std::vector<Errand> unread;
    const auto take = [&](std::uint64_t run, const format::Entry& entry, Range /*batches*/) {
        if (entry.is_block && FinishedIds::needs_reading(entry)) {
            unread.push_back({run, entry});
        } else if (entry.is_block) {
            ids.add(entry);
        }
        return !entry.summary.ids.empty();
    };
    std::vector<read::Survey::FoundBlock*> unindexed;  // Those of the first errands.
    on_all_ranks(group, [&] {
        for (read::Survey::FoundBlock& found : shared.open_blocks) {
            if (found.entry.summary.batch_min >= first_batch &&
                !(found.verified && ids.takes_early(found.entry))) {
                take(catalog->runs.back().number, found.entry, {});
                unindexed.resize(unread.size(), &found);
            }
        }
    });
    shared.walk({first_batch, UINT64_MAX}, take);
    read::Block block;
    IdLists lists(source.log.layout);
    ids.collect(spread(group, source.log.layout, std::move(unread)), [&](const Errand& errand) {
        const read::Run& run = catalog->runs.at(errand.run);
        if (source.load(shared.as_recovered(), run, errand.entry, block)) {
            ids.add(errand.entry, block);
            if (run.is_open()) {
                lists.add(errand, block);
            }
        }
    });
    lists.hand_back(group, unindexed);
    return ids.finish();
}

/// Collective. The finished histories in the batches up to `last_batch`, or 0 if that is unknown.
std::uint64_t count_histories(Group& group, SharedLog& shared, std::uint64_t last_batch) {
    // Adding the halves of the counts apart shows an overflow.
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    const format::Header& header = shared.source->log.header;
    const auto add = [&](std::uint64_t /*run*/, const format::Entry& entry, Range batches) {
        const format::Summary& summary = entry.summary;
        if (summary.batch_max > batches.last) {
            return true;
        }
        const std::uint64_t count = header.grouping_known ? summary.histories : summary.unnamed;
        low += count & UINT32_MAX;
        high += count >> 32;
        return false;
    };
    shared.walk({0, last_batch}, add);
    for (const read::Survey::FoundBlock& found : shared.open_blocks) {
        add(0, found.entry, {0, last_batch});
    }
    high = group.sum(high + (low >> 32)).total;
    low = group.sum(low & UINT32_MAX).total;
    if (high + (low >> 32) > UINT32_MAX) {
        raise(ErrorCode::limit, "it holds more than 2^64 - 1 histories");
    }
    return header.histories_known ? (high << 32) + low : 0;
}

void check_same_log(const format::Header& header, const detail::OpenLog& log) {
    if (const auto difference = tables_difference(log.tables, header.tables)) {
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
    const KeptBits given = kept_bits(header.tables, log.options.precision);
    const KeptBits lowest = coarser(given.empty() ? header.kept_bits : given,
                                    kept_bits(header.tables, log.options.source_precision));
    if (lowest != header.kept_bits) {
        raise(ErrorCode::mismatch, "its precision is ",
              to_string(precision_of(header.tables, header.kept_bits)),
              ", and a resume cannot change that to ",
              to_string(precision_of(header.tables, lowest)));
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
    Group& group = log.backend->group();
    SharedLog shared(group, borrowed(*log.file), log.path, {});
    const format::Header& header = shared.source->log.header;
    on_all_ranks(group, [&] { check_same_log(header, log); });
    const auto rollback = log.options.rollback_to_batch;
    const bool needs_ids = log.layout.keyed && !rollback;
    FinishedIds ids(group, shared.source->log.layout);
    shared.read_catalog(read::Check::all, needs_ids ? &ids : nullptr);
    shared.share_catalog(false);

    const auto catalog = shared.source->catalog();
    const read::Run& last = catalog->runs.back();
    Plan& plan = log.plan;
    ResumePoint point;
    const Bytes first_batch = from_rank_0(group, [&] {
        point = shared.source->resume_point();
        return format::Encoder().u64(first_batch_from(point, rollback)).bytes;
    });
    plan.first_batch = format::Decoder(first_batch).u64();
    plan.run = last.number + 1;
    if (plan.run == format::most_runs) {
        raise(ErrorCode::limit,
              "it has the most runs that a log can have; merge it into a new one");
    }
    if (needs_ids) {
        plan.finished = finished_ids(group, shared, ids, plan.first_batch);
    }
    plan.resumed_histories = count_histories(group, shared, rollback.value_or(UINT64_MAX));
    const auto [before, footer_offset] =
        last.is_open() ? close_open_run(group, shared, *log.file, *log.backend, point)
                       : std::pair(RunLedger{header.bytes, catalog->generation, last.footer},
                                   last.footer_offset);
    log.ledger.generation = before.generation;
    log.ledger.footer.previous = footer_offset;
    log.ledger.footer.start.ramped = was_killed_early(before.footer, log.layout) &&
                                     log.options.extent_bytes == 0 &&
                                     log.options.allocator != AllocatorKind::shared_pointer;
    plan.id = header.id;
    plan.compression =
        log.options.compression == Compression::none ? header.compression : log.options.compression;
    plan.kept_bits = header.kept_bits;
    plan.header_bytes = header.bytes;
    on_all_ranks(group, [&] {
        if (group.rank() == 0) {
            log.ledger.footer.run_start =
                format::pad(std::max(log.file->size(), catalog->frames_end));
        }
    });
    log.ledger.footer.start.rollback = rollback.has_value();
    log.ledger.footer.start.attributes = log.options.attributes;
}

Recovery recover(Backend& backend, const std::string& path, std::size_t threads) {
    return with_context(path, [&] {
        const std::unique_ptr<io::File> file = backend.open(path, false, {});
        take_over(*file);
        Recovery recovery{.was_closed = true};
        run_as_group(threads != 0 ? threads : threads_for(file->size()), [&](Group& group) {
            SharedLog shared(group, borrowed(*file), path, {});
            shared.read_catalog(read::Check::all);
            shared.share_catalog(false);
            const auto catalog = shared.source->catalog();
            if (const read::Run& last = catalog->runs.back(); last.is_open()) {
                ResumePoint point;
                on_all_ranks(group, [&] {
                    if (group.rank() == 0) {
                        point = shared.source->resume_point();
                        recovery = {false, last.torn_blocks()};
                    }
                });
                close_open_run(group, shared, *file, backend, point);
            }
        });
        if (!recovery.was_closed) {
            backend.sync_name(path);
        }
        file->close();
        return recovery;
    });
}

}  // namespace hlog::write

// Checks what ordinary reading takes on trust.

#include <algorithm>
#include <atomic>
#include <mutex>

#include "model/message.hpp"
#include "model/threads.hpp"
#include "read/open/damage.hpp"
#include "read/query/block_ids.hpp"
#include "read/query/index_walk.hpp"
#include "read/query/repeat_finder.hpp"

namespace hlog {
namespace {

using format::require;

void check_order(const read::Block& block, const format::Summary& summary, const Layout& layout) {
    std::uint64_t previous = 0;
    const Chunk chunk{0, summary.records, block.records, block.trailer.lengths};
    chunk.for_each_history([&](std::span<const std::byte> history) {
        const std::uint64_t id = layout.id(history.data());
        require(id >= std::exchange(previous, id), "its histories are not sorted");
        for (std::size_t at = layout.record_bytes; at < history.size(); at += layout.record_bytes) {
            require(layout.id(&history[at]) == id, "the keys within one of its histories differ");
        }
    });
}

void check_booleans(const read::Block& block, const Layout& layout) {
    for_each_leaf(layout.schema.fields(), 0, [&](const Field& field, std::size_t offset) {
        const std::size_t count = field.type == Type::boolean ? field.elements() : 0;
        for (std::size_t at = offset; count != 0 && at < block.records.size();
             at += layout.record_bytes) {
            require(std::all_of(&block.records[at], &block.records[at] + count,
                                [](std::byte value) { return value <= std::byte{1}; }),
                    "it holds a boolean that is neither 0 nor 1");
        }
    });
}

/// `ids` are those that a block of several tables lists.
void check_keys(const read::Block& block, std::span<const IdRun> ids, const Layout& layout) {
    const std::byte* record = block.records.data();
    auto length = block.trailer.all_lengths.begin();
    for (const IdRun& run : ids) {
        for (std::uint64_t i = 0; i < run.count; ++i) {
            require(*length == 0 || layout.id(record) == run.first + i * run.stride,
                    "the keys of its records differ from its list of IDs");
            record += *length++ * layout.record_bytes;
        }
    }
}

/// Whether `cover` holds the residue of each ID of `runs`.
bool has_residues(const format::IdCover& cover, std::span<const IdRun> runs) {
    return std::ranges::all_of(runs, [&cover](const IdRun& run) {
        const std::uint64_t distinct = run.stride % cover.stride == 0 ? 1 : run.count;
        for (std::uint64_t i = 0; i < distinct; ++i) {
            if (!cover.may_hold(Range{run.first + i * run.stride})) {
                return false;
            }
        }
        return true;
    });
}

/// Whether `runs`, which lie within `cover` and hold as many IDs as it has steps, take each once.
bool takes_each_step(const format::IdCover& cover, std::span<const IdRun> runs) {
    const std::uint64_t steps = (cover.max - cover.min) / cover.stride + 1;
    if (runs.size() == 1) {
        return runs[0].count == steps;
    }
    std::vector<bool> seen(steps);
    for (const IdRun& run : runs) {
        for (std::uint64_t i = 0, gap = run.first - cover.min; i < run.count;
             ++i, gap += run.stride) {
            if (gap % cover.stride != 0 || seen[gap / cover.stride]) {
                return false;
            }
            seen[gap / cover.stride] = true;
        }
    }
    return true;
}

void check_ids(std::span<const IdRun> runs, const format::Summary& summary) {
    Range range{UINT64_MAX, 0};
    for (const IdRun& run : runs) {
        range = {std::min(range.first, run.first), std::max(range.last, last_id(run))};
    }
    const format::IdCover& cover = summary.ids;
    require(runs.empty() ||
                (range.first == cover.min && range.last == cover.max && has_residues(cover, runs) &&
                 (!summary.regular || takes_each_step(cover, runs))),
            "its IDs differ from its summary");
}

/// Whether the list in a block's index entry, if it has one, parses and holds each ID of `runs`.
bool lists_all(const format::IdList& list, std::span<const IdRun> runs) {
    if (list.bytes().empty()) {
        return true;
    }
    const auto ranges = list.ranges();
    return ranges && std::ranges::all_of(runs, [&ranges](const IdRun& run) {
               std::uint64_t listed = 0;
               for (auto at = std::ranges::lower_bound(*ranges, run.first, {}, &Range::last);
                    at != ranges->end() && at->first <= last_id(run); ++at) {
                   listed += clip(run, *at).count;
               }
               return listed == run.count;
           });
}

/// How much there is to check, by the top of the index.
struct Workload {
    std::uint64_t blocks = 0;
    std::uint64_t bytes = 0;
    std::uint64_t named_histories = 0;

    explicit Workload(const detail::Source& source) {
        const auto catalog = source.catalog();
        for (const read::Run& run : catalog->runs) {
            for (const format::Entry& entry : run.top) {
                blocks += entry.summary.blocks;
                bytes += entry.summary.record_bytes(source.log.layout);
                named_histories += entry.summary.histories - entry.summary.unnamed;
            }
        }
        // The counts have not been checked yet, and the file's size limits what they can be.
        const std::uint64_t pages = source.log.file->size() / format::page_bytes;
        bytes = std::min(bytes + blocks * format::page_bytes, pages * format::page_bytes);
        named_histories = std::min(named_histories, pages * format::most_empty_ids);
    }
};

class Verifier {
public:
    Verifier(const std::shared_ptr<detail::Source>& source, const VerifyOptions& options)
        : source_(source),
          layout_(source->log.layout),
          work_(*source),
          threads_(options.threads != 0 ? options.threads : threads_for(work_.bytes)),
          repeats_(work_.named_histories, options.memory_bytes, threads_),
          walk_(source, source->catalog(), {}) {}

    /// Returns with `repeats` and `repeated` filled in.
    Verification run() {
        Task task(work_.blocks);
        check_run_starts();
        std::atomic<std::uint64_t> unreported = 0;
        const auto report = [&] { task.advance(unreported.exchange(0)); };
        const auto check_blocks = [&](std::size_t /*thread*/) {
            Scratch scratch;
            while (std::optional<Found> found = next_block()) {
                check(*found, scratch);
                ++unreported;
                if (threads_ == 1) {
                    report();
                }
            }
        };
        run_threads(threads_, check_blocks, report);
        report_faults();
        Verification result;
        repeats_.finish(result);
        return result;
    }

private:
    /// An index entry above a block, and those above it in turn.
    struct Above {
        std::uint64_t offset;
        format::IdCover ids;
        std::shared_ptr<const Above> parent;
    };

    /// A block, and once it is checked, what is wrong with it.
    struct Found {
        const read::Run* run;
        format::Entry entry;
        std::shared_ptr<const Above> above;
        bool loaded = true;
        std::optional<std::string> problem{};
        std::vector<std::string> index_problems{};
    };

    /// One thread's memory.
    struct Scratch {
        read::Block block{.also = ~std::uint64_t{0}};
        std::vector<IdRun> ids;
    };

    void check_run_starts() {
        for (const read::Run& run : source_->catalog()->runs) {
            const auto problem = read::damage_in([&] {
                static_cast<void>(source_->log.run_start(run.footer.run_start, run.number));
            });
            if (problem && !run.is_open()) {
                source_->report(
                    {message("the start of run ", run.number, " is damaged: ", *problem), false});
            }
        }
    }

    std::optional<Found> next_block() {
        const std::lock_guard lock(mutex_);
        while (walk_.next()) {
            const format::Entry& entry = walk_.entry();
            path_.resize(walk_.depth() + 1);
            if (entry.is_block) {
                return Found{&walk_.run(), entry, path_.back()};
            }
            path_.push_back(std::make_shared<const Above>(
                Above{entry.offset, entry.summary.ids, path_.back()}));
            walk_.enter();
        }
        return std::nullopt;
    }

    void check(Found& found, Scratch& scratch) {
        const auto failure = failure_of(
            [&] { source_->log.block(found.entry, found.run->number, true, scratch.block); });
        if (failure && failure->code() != ErrorCode::damaged && failure->code() != ErrorCode::io) {
            raise(*failure);
        }
        found.loaded = !failure;
        if (found.loaded) {
            check_content(found, scratch);
        }
        if (!found.loaded || found.problem || !found.index_problems.empty()) {
            const std::lock_guard lock(mutex_);
            faulty_.push_back(std::move(found));
        }
    }

    void check_content(Found& found, Scratch& scratch) {
        const format::Summary& summary = found.entry.summary;
        if (layout_.keyed) {
            read::list_ids(scratch.block, layout_, scratch.ids);
        }
        found.problem = read::damage_in([&] {
            for (std::size_t table = 0; table < layout_.log_tables; ++table) {
                const read::Block& block = table == 0 ? scratch.block : scratch.block.others[table];
                const Layout& layout = layout_.table(table);
                const format::Summary own = summary.of_table(table);
                check_order(block, own, layout);
                check_keys(block, scratch.block.sections.ids, layout);
                check_booleans(block, layout);
                if (table == 0) {
                    check_ids(scratch.ids, summary);
                }
                require(find_extremes(layout, block.records) == own.extremes,
                        "its min and max differ from its summary");
            }
        });
        if (found.problem) {
            return;
        }
        if (!lists_all(found.entry.id_list, scratch.ids)) {
            found.index_problems.push_back(message(
                "the index has a wrong list of IDs for the block at offset ", found.entry.offset));
        }
        for (const Above* above = found.above.get(); above != nullptr;
             above = above->parent.get()) {
            if (above->ids.stride != 1 && !has_residues(above->ids, scratch.ids)) {
                found.index_problems.push_back(message("the summary of the index frame at offset ",
                                                       above->offset,
                                                       " hides histories from lookups"));
            }
        }
        repeats_.add(summary.batch_min, scratch.ids);
    }

    /// In one order, however the threads have run.
    void report_faults() {
        std::ranges::sort(faulty_, {}, [](const Found& found) {
            const format::Summary& summary = found.entry.summary;
            return std::tuple(summary.batch_min, found.run->number, summary.first);
        });
        Scratch scratch;
        for (Found& found : faulty_) {
            // The source tells a torn block from a lost one. On a live log it may be whole by now.
            if (!found.loaded && source_->load(*found.run, found.entry, scratch.block)) {
                check_content(found, scratch);
            }
            if (found.problem) {
                source_->lose(*found.run, found.entry, *found.problem);
            }
            for (const std::string& problem : found.index_problems) {
                source_->report({problem, false});
            }
        }
    }

    std::shared_ptr<detail::Source> source_;
    const Layout& layout_;
    Workload work_;
    std::size_t threads_;
    read::RepeatFinder repeats_;

    std::mutex mutex_;  ///< Guards the rest.
    read::IndexWalk walk_;
    std::vector<std::shared_ptr<const Above>> path_;
    std::vector<Found> faulty_;
};

}  // namespace

Verification Reader::verify(const VerifyOptions& options) const {
    if (options.memory_bytes < 1 << 20 || options.threads > 1024) {
        raise(ErrorCode::invalid_argument, path(),
              ": a verification needs at least 1 MiB of memory, and takes at most 1024 threads");
    }
    const Reader fresh(with_context(path(), [this] {
        return detail::Source::open(source_->log.file, path(), {.on_damage = OnDamage::skip},
                                    read::Check::tails_and_holes);
    }));
    Verification result =
        with_context(path(), [&] { return Verifier(fresh.source_, options).run(); });
    for (const TableSchema& each : tables()) {
        const std::uint64_t before = result.counts.records;
        result.counts = fresh.table(each.name).count();
        result.counts.records += before;
    }
    result.damage = fresh.damage();
    result.state = fresh.state();
    return result;
}

}  // namespace hlog

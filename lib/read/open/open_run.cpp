#include "read/open/open_run.hpp"

#include <algorithm>

#include "model/message.hpp"
#include "read/open/damage.hpp"

namespace hlog::read {
namespace {

/// Decides which blocks to keep, and reads those that `Check` asks for.
class BlockChecker {
public:
    BlockChecker(const LogFile& log, Check check, const Run& run)
        : log_(log),
          check_(check),
          run_(run.number),
          tail_bytes_(tail_bytes(run.footer.start)),
          file_bytes_(log.file->size()) {}

    /// Works from the last block back, since that is where a kill tears.
    void keep_existing(Survey::WriterFrames& writer) {
        std::uint64_t kept_bytes = 0;
        for (auto at = writer.blocks.rbegin(); at != writer.blocks.rend(); ++at) {
            Survey::FoundBlock& found = at->second;
            found.kept = found.end <= file_bytes_;
            if (found.kept && at->first > writer.mark) {
                unsynced_bytes_ += found.entry.bytes;
                const bool is_tail = kept_bytes < tail_bytes_;
                if (is_tail || check_ == Check::all || unsynced_bytes_ <= cheap_bytes) {
                    found.kept = verify(found);
                }
            }
            kept_bytes += found.kept ? tail_weight(found) : 0;
        }
    }

private:
    bool verify(Survey::FoundBlock& found) {
        found.verified =
            found.verified || !damage_in([&] { log_.block(found.entry, run_, true, block_); });
        return found.verified;
    }

    const LogFile& log_;
    Check check_;
    std::uint64_t run_;
    std::uint64_t tail_bytes_;
    std::uint64_t file_bytes_;
    std::uint64_t unsynced_bytes_ = 0;
    Block block_{.also = ~std::uint64_t{0}};  ///< A fault in any table tears it.
};

Damage missing_blocks(const std::string& writer, Range sequences,
                      std::optional<std::uint64_t> id_before,
                      std::optional<std::uint64_t> id_after) {
    const auto [first, last] = sequences;
    return {message(last == first ? "block " : message("blocks ", first, " to "), last, " of ",
                    writer, " had been synced but cannot be found",
                    id_before ? message(". The block before ends with ID ", *id_before) : "",
                    id_after ? message(". The block after starts with ID ", *id_after) : "")};
}

}  // namespace

std::vector<Stretch> stretches_of(const Survey::WriterFrames& writer) {
    std::vector<Stretch> stretches;
    for (const auto& [sequence, open_batch] : writer.open_batch) {
        const auto block = writer.blocks.find(sequence);
        const bool kept = block != writer.blocks.end() && block->second.kept;
        if (!kept && sequence != 0) {
            continue;
        }
        const format::IdCover ids = kept ? block->second.entry.summary.ids : format::IdCover{};
        const auto if_named = [&ids](std::uint64_t id) {
            return ids.empty() ? std::nullopt : std::optional(id);
        };
        if (stretches.empty() || stretches.back().sequences.last + 1 != sequence) {
            stretches.push_back({Range{sequence}, if_named(ids.min), {}});
        }
        Stretch& stretch = stretches.back();
        stretch.sequences.last = sequence;
        stretch.last_id = if_named(ids.max);
        stretch.open_batch = std::max(stretch.open_batch, open_batch);
    }
    return stretches;
}

std::uint64_t synced_blocks_found(const Survey::WriterFrames& writer) {
    return static_cast<std::uint64_t>(
        std::distance(writer.blocks.begin(), writer.blocks.upper_bound(writer.mark)));
}

std::uint64_t note_gaps(std::uint64_t id, const Survey::WriterFrames& writer,
                        std::span<const Stretch> stretches, Run& run, std::vector<Damage>& damage) {
    const std::uint64_t mark = writer.previous_mark;
    Stretch before;
    bool complete = true;
    const auto note_gap = [&](std::uint64_t last, std::optional<std::uint64_t> id_after) {
        if (last <= before.sequences.last) {
            return;
        }
        complete = false;
        const std::uint64_t first = before.sequences.last + 1;
        if (last > mark) {
            run.footer.torn.push_back({id, {std::max(first, mark + 1), last}});
        }
        if (first <= mark) {
            damage.push_back(missing_blocks(writer_name(run, id), {first, std::min(last, mark)},
                                            before.last_id, id_after));
        }
    };
    std::uint64_t batch = run.footer.start.first_batch;
    for (const Stretch& stretch : stretches) {
        note_gap(std::max<std::uint64_t>(stretch.sequences.first, 1) - 1, stretch.first_id);
        batch = complete ? std::max(batch, stretch.open_batch) : batch;
        before = stretch;
    }
    note_gap(writer.last, std::nullopt);
    return batch;
}

void find_open_run_blocks(const LogFile& log, Survey& survey, Check check, Run& run,
                          std::vector<Damage>& damage) {
    Survey::Writers& writers = survey.runs[run.number].writers;
    if (std::any_of(writers.begin(), writers.end(), [](const auto& item) {
            return synced_blocks_found(item.second) < std::min(item.second.mark, item.second.last);
        })) {
        survey.update();  // Skips nothing, so that damage costs only the blocks that it touches.
    }
    const format::RunStart& start = run.footer.start;
    BlockChecker checker(log, check, run);
    std::uint64_t& batch = run.footer.resume_batch;
    batch = writers.size() < start.ranks * start.threads ? start.first_batch : UINT64_MAX;
    for (auto& [id, writer] : writers) {
        run.marks[id] = writer.mark;
        checker.keep_existing(writer);
        for (const auto& [sequence, found] : writer.blocks) {
            if (found.kept) {
                run.top.push_back(found.entry);
            }
        }
        batch = std::min(batch, note_gaps(id, writer, stretches_of(writer), run, damage));
    }
}

}  // namespace hlog::read

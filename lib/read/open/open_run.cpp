#include "read/open/open_run.hpp"

#include <algorithm>

#include "model/message.hpp"
#include "read/open/damage.hpp"

namespace hlog::read {
namespace {

// Small logs are checked whole, so that their counts are right at once even after a power loss.
constexpr std::uint64_t cheap_bytes = std::uint64_t{32} << 20;

bool misses_synced_block(const Survey::WriterFrames& writer) {
    const auto synced =
        std::distance(writer.blocks.begin(), writer.blocks.upper_bound(writer.mark));
    return static_cast<std::uint64_t>(synced) < std::min(writer.mark, writer.last);
}

class BlockFinder {
public:
    BlockFinder(const LogFile& log, Check check, Run& run, std::vector<Damage>& damage)
        : log_(log),
          run_(run),
          damage_(damage),
          file_bytes_(log.file->size()),
          budget_(check == Check::all ? UINT64_MAX : cheap_bytes) {}

    /// Returns the batch that the writer is known to have reached.
    std::uint64_t find_blocks(std::uint64_t id, Survey::WriterFrames& writer) {
        run_.marks[id] = writer.mark;
        const std::size_t first_kept = run_.top.size();
        keep_existing(writer);

        std::uint64_t complete = writer.last;  // No block up to this one is missing.
        const auto note_gap = [&](const format::Entry* before, const format::Entry* after) {
            const std::uint64_t from = before != nullptr ? before->summary.first.sequence : 0;
            const std::uint64_t to =
                after != nullptr ? after->summary.first.sequence - 1 : writer.last;
            if (from < to) {
                complete = std::min(complete, from);
                note_missing(id, {from + 1, to}, writer.previous_mark, before, after);
            }
        };
        const format::Entry* before = nullptr;
        for (const format::Entry& entry : std::span(run_.top).subspan(first_kept)) {
            note_gap(before, &entry);
            before = &entry;
        }
        note_gap(before, nullptr);

        std::uint64_t batch = run_.footer.start.first_batch;
        for (const auto& [sequence, open_batch] : writer.open_batch) {
            batch = sequence <= complete ? std::max(batch, open_batch) : batch;
        }
        return batch;
    }

private:
    /// Works from the last block back, since that is where a kill tears.
    void keep_existing(Survey::WriterFrames& writer) {
        const auto first_kept = std::ssize(run_.top);
        bool is_tail = true;
        for (auto at = writer.blocks.rbegin(); at != writer.blocks.rend(); ++at) {
            Survey::FoundBlock& found = at->second;
            const bool worth_reading = is_tail || found.entry.bytes <= budget_;
            if (found.end > file_bytes_ ||
                (at->first > writer.mark && worth_reading && !verify(found))) {
                continue;
            }
            is_tail = false;
            run_.top.push_back(found.entry);
        }
        std::reverse(run_.top.begin() + first_kept, run_.top.end());
    }

    bool verify(Survey::FoundBlock& found) {
        budget_ -= std::min(budget_, found.entry.bytes);
        found.verified = found.verified ||
                         !damage_in([&] { log_.block(found.entry, run_.number, true, block_); });
        return found.verified;
    }

    void note_missing(std::uint64_t id, Range sequences, std::uint64_t mark,
                      const format::Entry* before, const format::Entry* after) {
        if (sequences.last > mark) {
            run_.footer.torn.push_back({id, {std::max(sequences.first, mark + 1), sequences.last}});
        }
        if (sequences.first > mark) {
            return;
        }
        const std::uint64_t last = std::min(sequences.last, mark);
        std::string text = message(
            last == sequences.first ? "block " : message("blocks ", sequences.first, " to "), last,
            " of ", writer_name(run_, id), " had been synced but cannot be found");
        if (before != nullptr && !before->summary.ids.empty()) {
            text += message(". The block before ends with ID ", before->summary.ids.max);
        }
        if (after != nullptr && !after->summary.ids.empty()) {
            text += message(". The block after starts with ID ", after->summary.ids.min);
        }
        damage_.push_back({text});
    }

    const LogFile& log_;
    Run& run_;
    std::vector<Damage>& damage_;
    std::uint64_t file_bytes_;
    std::uint64_t budget_;
    Block block_;
};

}  // namespace

void find_open_run_blocks(const LogFile& log, Survey& survey, Check check, Run& run,
                          std::vector<Damage>& damage) {
    auto& writers = survey.runs[run.number].writers;
    if (std::any_of(writers.begin(), writers.end(),
                    [](const auto& writer) { return misses_synced_block(writer.second); })) {
        survey.update();
    }
    const format::RunStart& start = run.footer.start;
    BlockFinder finder(log, check, run, damage);
    run.footer.resume_batch =
        writers.size() < start.ranks * start.threads ? start.first_batch : UINT64_MAX;
    for (auto& [id, writer] : writers) {
        run.footer.resume_batch = std::min(run.footer.resume_batch, finder.find_blocks(id, writer));
    }
}

}  // namespace hlog::read

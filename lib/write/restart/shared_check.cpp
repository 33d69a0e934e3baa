#include "write/restart/shared_check.hpp"

#include <algorithm>

#include "model/message.hpp"
#include "read/open/damage.hpp"
#include "write/restart/id_lists.hpp"
#include "write/restart/shared_scan.hpp"

namespace hlog::write {
namespace {

using FoundBlocks = std::vector<read::Survey::FoundBlock*>;

/// A view for reading, in which a file of `real_bytes` goes on with zeros up to `bytes`.
class ZeroPadded final : public io::File {
public:
    ZeroPadded(const io::File& file, std::uint64_t real_bytes, std::uint64_t bytes)
        : file_(file), real_bytes_(real_bytes), bytes_(std::max(real_bytes, bytes)) {}

    [[nodiscard]] std::uint64_t size() const override { return bytes_; }

    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override {
        out = out.first(std::min<std::uint64_t>(out.size(), bytes_ - std::min(offset, bytes_)));
        const std::size_t count = offset < real_bytes_ ? file_.read(offset, out) : 0;
        if (count < out.size() && offset + count < real_bytes_) {
            raise(ErrorCode::io, "this rank sees a shorter file than another; try again");
        }
        std::ranges::fill(out.subspan(count), std::byte{0});
        return out.size();
    }

    void write(std::uint64_t /*offset*/, std::span<const std::byte> /*bytes*/) override { sync(); }
    void truncate(std::uint64_t /*size*/) override { sync(); }
    void sync() override { raise(ErrorCode::invalid_argument, "this view is for reading"); }

private:
    const io::File& file_;
    std::uint64_t real_bytes_;
    std::uint64_t bytes_;
};

/// Collective. Has `blocks` read, by whichever ranks evens the load, and sets their `verified`.
/// Offers the intact ones to `ids` and `lists`, if those are given.
void verify_shared(Group& group, const read::LogFile& log, std::uint64_t number,
                   const FoundBlocks& blocks, FinishedIds* ids = nullptr,
                   IdLists* lists = nullptr) {
    std::vector<Errand> errands;
    on_all_ranks(group, [&] {
        errands.reserve(blocks.size());
        for (read::Survey::FoundBlock* found : blocks) {
            found->verified = true;
            errands.push_back({number, found->entry});
        }
    });
    errands = spread(group, log.layout, std::move(errands));
    Mail failures;
    read::Block block{.also = ~std::uint64_t{0}};  // A fault in any table tears it.
    const auto check = [&](const Errand& errand) {
        if (read::damage_in([&] { log.block(errand.entry, number, true, block); })) {
            failures.to(errand.rank).u64(errand.index);
            return;
        }
        if (ids != nullptr && ids->takes_early(errand.entry)) {
            ids->add(errand.entry, block);
        }
        if (lists != nullptr) {
            lists->add(errand, block);
        }
    };
    if (ids != nullptr) {
        ids->collect(errands, check);
    } else {
        on_all_ranks(group, [&] { std::ranges::for_each(errands, check); });
    }
    deliver(
        group, [&](Mail& mail) { mail = std::move(failures); },
        [&](format::Decoder& in) { blocks[in.u64()]->verified = false; });
}

/// Keeps, for now, every block whose first frame is in the file.
void keep_those_within(std::uint64_t file_bytes, SharedRun& frames) {
    for (auto& [id, writer] : frames.held) {
        for (auto& [sequence, found] : writer.blocks) {
            found.kept = found.end <= file_bytes;
        }
    }
}

/// Those of the kept blocks that may be torn, from the last back.
FoundBlocks unsynced_blocks(read::Survey::WriterFrames& writer) {
    FoundBlocks blocks;
    for (auto at = writer.blocks.rbegin(); at != writer.blocks.rend() && at->first > writer.mark;
         ++at) {
        if (at->second.kept) {
            blocks.push_back(&at->second);
        }
    }
    return blocks;
}

/// This rank's part of the unsynced blocks of one writer.
struct Tail {
    FoundBlocks blocks;              ///< From the last back.
    std::size_t read = 0;            ///< How many of them have been read.
    std::uint64_t intact = 0;        ///< The weight of those that were read and are intact.
    std::uint64_t intact_later = 0;  ///< Likewise, in the writer's later parts.
    std::uint64_t bytes_before = 0;  ///< Of those that a single reader would come to earlier.
};

/// Collective. Reads each part's blocks until enough are intact, twice as many in each round.
void find_intact(Group& group, const read::LogFile& log, const read::Run& run,
                 std::map<std::uint64_t, Tail>& tails) {
    for (FoundBlocks next;; next.clear()) {
        for (auto& [id, tail] : tails) {
            tail.intact = 0;
            for (const read::Survey::FoundBlock* found : std::span(tail.blocks).first(tail.read)) {
                tail.intact += found->verified ? read::tail_weight(*found) : 0;
            }
            if (tail.intact >= read::tail_bytes(run.footer.start)) {
                continue;
            }
            for (const std::size_t end = std::min(2 * tail.read + 1, tail.blocks.size());
                 tail.read < end; ++tail.read) {
                next.push_back(tail.blocks[tail.read]);
            }
        }
        if (!on_any_rank(group, !next.empty())) {
            return;
        }
        verify_shared(group, log, run.number, next);
    }
}

/// Collective. Has the writers' owners fill in `intact_later` and `bytes_before`.
void compare_parts(Group& group, const SharedRun& frames, std::map<std::uint64_t, Tail>& tails) {
    struct Part {
        std::uint64_t rank;
        std::uint64_t intact;
        std::uint64_t bytes;
    };
    std::map<std::uint64_t, std::vector<Part>> owned;
    std::uint64_t owned_bytes = 0;
    const auto tell_owners = [&](Mail& mail) {
        for (const auto& [id, tail] : tails) {
            std::uint64_t bytes = 0;
            for (const read::Survey::FoundBlock* found : tail.blocks) {
                bytes += found->entry.bytes;
            }
            mail.to(frames.owner_of(id)).u64(id).u64(group.rank()).u64(tail.intact).u64(bytes);
        }
    };
    deliver(group, tell_owners, [&](format::Decoder& in) {
        std::vector<Part>& parts = owned[in.u64()];
        parts.push_back({in.u64(), in.u64(), in.u64()});
        owned_bytes += parts.back().bytes;
    });
    std::uint64_t before = group.sum(owned_bytes).before;
    const auto answer = [&](Mail& mail) {
        for (const auto& [id, parts] : owned) {
            std::uint64_t intact = 0;
            for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
                mail.to(part->rank).u64(id).u64(intact).u64(before);
                intact += part->intact;
                before += part->bytes;
            }
        }
    };
    deliver(group, answer, [&tails](format::Decoder& in) {
        Tail& tail = tails[in.u64()];
        tail.intact_later = in.u64();
        tail.bytes_before = in.u64();
    });
}

}  // namespace

void check_tails(Group& group, const read::LogFile& log, const read::Run& run, SharedRun& frames) {
    keep_those_within(agreed_size(group, *log.file), frames);
    std::map<std::uint64_t, Tail> tails;
    for (auto& [id, writer] : frames.held) {
        tails[id].blocks = unsynced_blocks(writer);
    }
    find_intact(group, log, run, tails);
    compare_parts(group, frames, tails);
    FoundBlocks judged;  // Those that a single reader would read.
    FoundBlocks unread;
    for (auto& [id, tail] : tails) {
        for (std::size_t i = 0; i < tail.blocks.size(); ++i) {
            read::Survey::FoundBlock* const found = tail.blocks[i];
            tail.bytes_before += found->entry.bytes;
            if (tail.bytes_before <= read::cheap_bytes ||
                tail.intact_later < read::tail_bytes(run.footer.start)) {
                judged.push_back(found);
                if (i >= tail.read) {
                    unread.push_back(found);
                }
            }
            tail.intact_later += found->verified ? read::tail_weight(*found) : 0;
        }
    }
    verify_shared(group, log, run.number, unread);
    for (read::Survey::FoundBlock* found : judged) {
        found->kept = found->verified;
    }
}

std::shared_ptr<const io::File> padded_to(Group& group, const io::File& file, std::uint64_t bytes) {
    return std::make_shared<ZeroPadded>(file, agreed_size(group, file), bytes);
}

void check_all(Group& group, const read::LogFile& log, std::uint64_t number, SharedRun& frames,
               FinishedIds* ids) {
    keep_those_within(log.file->size(), frames);
    FoundBlocks blocks;
    for (auto& [id, writer] : frames.held) {
        const FoundBlocks unsynced = unsynced_blocks(writer);
        blocks.insert(blocks.end(), unsynced.rbegin(), unsynced.rend());
    }
    if (ids != nullptr) {
        ids->take_early_from(frames.highest_resume_batch());
    }
    IdLists lists(log.layout);
    verify_shared(group, log, number, blocks, ids, &lists);
    lists.hand_back(group, blocks);
    for (read::Survey::FoundBlock* found : blocks) {
        found->kept = found->verified;
    }
}

}  // namespace hlog::write

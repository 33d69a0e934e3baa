#include "write/restart/shared_run.hpp"

#include <algorithm>

#include "read/open/bundle.hpp"
#include "read/open/snapshot.hpp"
#include "read/query/block_loader.hpp"

namespace hlog::write {
namespace {

using read::Survey;

void raise_to(std::uint64_t& highest, std::uint64_t value) {
    highest = std::max(highest, value);
}

void put_id(format::Encoder& out, std::optional<std::uint64_t> id) {
    out.varint(id ? 1 : 0).varint(id.value_or(0));
}

std::optional<std::uint64_t> take_id(format::Decoder& in) {
    const bool present = in.varint() != 0;
    const std::uint64_t id = in.varint();
    return present ? std::optional(id) : std::nullopt;
}

/// Where a writer's frames lie among those of all writers.
struct WriterPlace {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    std::uint64_t last_sequence = 0;
    std::uint64_t mark = 0;

    /// Takes the sequence numbers to be evenly spread, as they are but for torn blocks.
    [[nodiscard]] std::uint64_t of(std::uint64_t sequence) const {
        return first + (sequence == 0 ? 0 : read::scaled(count - 1, sequence, last_sequence));
    }
};

/// Moves what `writer` has under its lowest sequence number into `out`.
void move_first_frame(Survey::WriterFrames& writer, format::Encoder& out, const Layout& layout) {
    const auto frame = writer.open_batch.extract(writer.open_batch.begin());
    const auto block = writer.blocks.extract(frame.key());
    out.varint(frame.key()).varint(frame.mapped()).varint(block ? block.mapped().end : 0);
    if (block) {
        format::encode(out, block.mapped().entry, layout);
    }
}

void take_frame(format::Decoder& in, Survey::WriterFrames& writer, const Layout& layout) {
    const std::uint64_t sequence = in.varint();
    raise_to(writer.open_batch[sequence], in.varint());
    if (const std::uint64_t end = in.varint(); end != 0) {
        Survey::FoundBlock found{format::decode_entry(in, layout), end};
        // Of two frames that claim to be one block, the first in the file counts.
        if (Survey::FoundBlock& known = writer.blocks[sequence];
            known.end == 0 || end < known.end) {
            known = std::move(found);
        }
    }
}

}  // namespace

SharedRun::SharedRun(Group& group, const Layout& layout, const read::Run& run,
                     Survey::Writers& found)
    : group_(group),
      layout_(layout),
      writers_(run.footer.start.ranks * run.footer.start.threads),
      first_batch_(run.footer.start.first_batch) {
    add_up(found);
    deal(found);
}

std::uint64_t SharedRun::owner_of(std::uint64_t writer) const {
    return read::scaled(group_.size(), std::min(writer, writers_ - 1), writers_);
}

void SharedRun::add_up(const Survey::Writers& found) {
    const auto tell_owners = [&](Mail& mail) {
        for (const auto& [id, writer] : found) {
            std::uint64_t open_batch = 0;
            for (const auto& [sequence, batch] : writer.open_batch) {
                raise_to(open_batch, batch);
            }
            format::Encoder& out = mail.to(owner_of(id)).varint(id).varint(group_.rank());
            out.varint(writer.open_batch.size()).varint(open_batch).varint(writer.last);
            out.varint(writer.mark).varint(writer.previous_mark);
        }
    };
    deliver(group_, tell_owners, [this](format::Decoder& in) {
        Owned& writer = owned_[in.varint()];
        writer.finders.push_back(in.varint());
        writer.sequences += in.varint();
        raise_to(writer.open_batch, in.varint());
        raise_to(writer.totals.last, in.varint());
        raise_to(writer.totals.mark, in.varint());
        raise_to(writer.totals.previous_mark, in.varint());
    });
}

void SharedRun::deal(Survey::Writers& found) {
    std::uint64_t sequences = 0;
    for (const auto& [id, writer] : owned_) {
        sequences += writer.sequences;
    }
    Group::Sum at = group_.sum(sequences);
    std::map<std::uint64_t, WriterPlace> places;
    const auto tell_finders = [&](Mail& mail) {
        for (auto& [id, writer] : owned_) {
            for (const std::uint64_t finder : std::exchange(writer.finders, {})) {
                format::Encoder& out = mail.to(finder).varint(id).varint(at.before);
                out.varint(writer.sequences).varint(writer.totals.last).varint(writer.totals.mark);
            }
            at.before += writer.sequences;
        }
    };
    deliver(group_, tell_finders, [&places](format::Decoder& in) {
        WriterPlace& place = places[in.varint()];
        place = {in.varint(), in.varint(), in.varint(), in.varint()};
    });

    auto next = found.begin();
    const auto send_frames = [&](Mail& mail) {
        while (next != found.end() && mail.count() < entries_in_a_round) {
            auto& [id, writer] = *next;
            if (writer.open_batch.empty()) {
                ++next;
                continue;
            }
            const WriterPlace& place = places.at(id);
            const std::uint64_t position = place.of(writer.open_batch.begin()->first);
            format::Encoder& out = mail.to(read::scaled(group_.size(), position, at.total));
            move_first_frame(writer, out.varint(id).varint(place.mark), layout_);
        }
        return next != found.end();
    };
    deliver_in_rounds(group_, send_frames, [this](format::Decoder& in) {
        Survey::WriterFrames& writer = held[in.varint()];
        writer.mark = in.varint();
        take_frame(in, writer, layout_);
    });
}

bool SharedRun::misses_synced_block() {
    std::uint64_t found = 0;
    for (const auto& [id, writer] : held) {
        found += read::synced_blocks_found(writer);
    }
    std::uint64_t due = 0;
    for (const auto& [id, writer] : owned_) {
        // One more than were found shows the loss as well, and cannot overflow.
        due += std::min({writer.totals.mark, writer.totals.last, writer.sequences + 1});
    }
    return group_.sum(due - found).total != 0;
}

std::uint64_t SharedRun::lowest_batch(std::uint64_t batch) {
    return group_.sum(owned_.size()).total < writers_ ? first_batch_ : lowest(group_, batch);
}

std::uint64_t SharedRun::highest_resume_batch() {
    std::uint64_t batch = UINT64_MAX;
    for (const auto& [id, writer] : owned_) {
        batch = std::min(batch, std::max(first_batch_, writer.open_batch));
    }
    return lowest_batch(batch);
}

void SharedRun::note_gaps(read::Run& run, std::vector<Damage>& damage) {
    std::map<std::uint64_t, std::vector<read::Stretch>> stretches;
    const auto tell_owners = [this](Mail& mail) {
        for (const auto& [id, writer] : held) {
            for (const read::Stretch& stretch : read::stretches_of(writer)) {
                format::Encoder& out = mail.to(owner_of(id)).varint(id);
                out.varint(stretch.sequences.first).varint(stretch.sequences.last);
                put_id(out, stretch.first_id);
                put_id(out, stretch.last_id);
                out.varint(stretch.open_batch);
            }
        }
    };
    deliver(group_, tell_owners, [&stretches](format::Decoder& in) {
        std::vector<read::Stretch>& of_writer = stretches[in.varint()];
        of_writer.push_back({{in.varint(), in.varint()}, take_id(in), take_id(in), in.varint()});
    });

    std::uint64_t batch = UINT64_MAX;
    const auto tell_rank_0 = [&](Mail& mail) {
        std::vector<Damage> lost;
        for (const auto& [id, writer] : owned_) {
            batch = std::min(batch, read::note_gaps(id, writer.totals, stretches[id], run, lost));
        }
        for (const format::TornBlocks& torn : std::exchange(run.footer.torn, {})) {
            mail.to(0)
                .string("")
                .u64(torn.writer)
                .u64(torn.sequences.first)
                .u64(torn.sequences.last);
        }
        for (const Damage& item : lost) {
            mail.to(0).string(item.message);
        }
    };
    deliver(group_, tell_rank_0, [&](format::Decoder& in) {
        if (std::string loss = in.text(); loss.empty()) {
            run.footer.torn.push_back({in.u64(), {in.u64(), in.u64()}});
        } else {
            damage.push_back({std::move(loss)});
        }
    });
    run.footer.resume_batch = lowest_batch(batch);
}

void SharedRun::send_blocks(read::Run& run) {
    const auto tell_rank_0 = [this](Mail& mail) {
        read::Run part;
        for (const auto& [id, writer] : owned_) {
            part.marks[id] = writer.totals.mark;
        }
        std::vector<format::Entry> blocks;
        for (auto& [id, writer] : held) {
            for (auto& [sequence, found] : writer.blocks) {
                if (found.kept) {
                    blocks.push_back(std::move(found.entry));
                }
                if (blocks.size() == read::bundle_blocks) {
                    read::add_bundle(std::exchange(blocks, {}), layout_, part);
                }
            }
        }
        if (!blocks.empty()) {
            read::add_bundle(blocks, layout_, part);
        }
        read::put_blocks(mail.to(0), part, layout_);
    };
    deliver(group_, tell_rank_0, [&](format::Decoder& in) { read::take_blocks(in, run, layout_); });
}

}  // namespace hlog::write

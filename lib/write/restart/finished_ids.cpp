#include "write/restart/finished_ids.hpp"

#include <algorithm>
#include <deque>

#include "model/task.hpp"
#include "read/query/block_ids.hpp"

namespace hlog::write {
namespace {

// Small parts sort within the cache, and can be freed one by one as the table fills.
constexpr std::uint64_t fewest_parts = 256;
constexpr std::size_t runs_in_a_round = 1 << 18;
constexpr std::uint64_t words_in_a_round = 1 << 20;
constexpr std::size_t word_bytes = sizeof(std::uint64_t);

/// Collective. Joins all ranks' `pieces` in order, a few MiB at a time, in memory for each host.
std::shared_ptr<const std::byte> join_on_hosts(Group& group, std::deque<IdTable::Words> pieces) {
    std::uint64_t words = 0;
    for (const IdTable::Words& piece : pieces) {
        words += piece.size();
    }
    Group::Sum at = group.sum(words);
    const Group::HostMemory memory = group.share(at.total * word_bytes);
    std::size_t sent = 0;  // Of the first piece.
    for (std::uint64_t begin = 0; begin < at.total; begin += words_in_a_round) {
        Mail mail;
        while (!pieces.empty() && at.before < begin + words_in_a_round) {
            const std::size_t count =
                std::min(pieces.front().size() - sent, begin + words_in_a_round - at.before);
            mail.to(0).raw(std::as_bytes(std::span(pieces.front()).subspan(sent, count)));
            at.before += count;
            if ((sent += count) == pieces.front().size()) {
                pieces.pop_front();
                sent = 0;
            }
        }
        Bytes joined = mail.exchange(group);
        group.broadcast(joined, 0);
        if (memory.fills) {
            std::ranges::copy(joined, memory.bytes.get() + begin * word_bytes);
        }
    }
    group.max(0);  // No rank may look before its host's copy is whole.
    return memory.bytes;
}

}  // namespace

FinishedIds::FinishedIds(Group& group, const Layout& layout)
    : group_(group),
      layout_(layout),
      dealing_(format::round_up(fewest_parts, group.size())),
      sieve_([this](std::uint64_t batch, const IdRun& run) {
          // Small batches often have the same IDs, and must not all go to one rank.
          const std::uint64_t owner = (dealing_.part_of(run.first) + batch) % group_.size();
          read::put_run(outgoing_.to(owner), batch, run);
      }) {}

void FinishedIds::add(const format::Entry& entry) {
    const format::Summary& summary = entry.summary;
    if (summary.regular) {
        sieve_.add(summary.batch_min,
                   {summary.ids.min, summary.ids.stride, summary.histories - summary.unnamed});
    }
}

void FinishedIds::add(const format::Entry& entry, const read::Block& block) {
    read::list_ids(block, layout_, block_runs_);
    for (const IdRun& run : block_runs_) {
        sieve_.add(entry.summary.batch_min, run);
    }
}

void FinishedIds::collect(const std::vector<Errand>& errands,
                          const std::function<void(const Errand&)>& step) {
    auto next = errands.begin();
    const auto read_some = [&](Mail& mail) {
        for (; next != errands.end() && outgoing_.count() < runs_in_a_round; ++next) {
            step(*next);
        }
        sieve_.flush();
        mail = std::exchange(outgoing_, {});
        return next != errands.end();
    };
    deliver_in_rounds(group_, read_some, [this](format::Decoder& in) {
        const auto [batch, run] = read::take_run(in);
        parts_[{batch, dealing_.part_of(run.first)}].add(
            {dealing_.local(run.first), run.stride, run.count});
    });
}

IdTable FinishedIds::finish() {
    std::deque<IdTable::Words> pieces;
    std::vector<IdTable::Part> parts;
    std::uint64_t words = 0;
    on_all_ranks(group_, [&] {
        for (auto at = parts_.begin(); at != parts_.end(); at = parts_.erase(at)) {
            Task::poll();
            at->second.finish();
            parts.push_back(
                {.batch = at->first.first, .number = at->first.second, .offset = words});
            pieces.push_back(IdTable::pack(at->second, parts.back()));
            words += parts.back().words;
        }
        join(sieve_.long_runs);
    });
    const std::uint64_t words_before = group_.sum(words).before;
    std::vector<LongRun> runs;
    const auto tell_rank_0 = [&](Mail& mail) {
        for (const LongRun& run : std::exchange(sieve_.long_runs, {})) {
            read::put_run(mail.to(0).varint(0), run.batch, run.ids());
        }
        for (const IdTable::Part& part : std::exchange(parts, {})) {
            format::Encoder& out = mail.to(0).varint(1).varint(part.batch).varint(part.number);
            out.varint(static_cast<std::uint64_t>(part.form)).varint(words_before + part.offset);
            out.varint(part.words);
        }
    };
    deliver(group_, tell_rank_0, [&](format::Decoder& in) {
        if (in.varint() == 0) {
            const auto [batch, run] = read::take_run(in);
            runs.push_back({batch, run.stride, run.first % run.stride, run.first, last_id(run)});
        } else {
            parts.push_back({in.varint(), in.varint(), static_cast<IdTable::Form>(in.varint()),
                             in.varint(), in.varint()});
        }
    });
    on_all_ranks(group_, [&] {
        if (group_.rank() == 0) {
            pieces.push_front(IdTable::make_head(dealing_, std::move(runs), std::move(parts)));
        }
    });
    return IdTable(join_on_hosts(group_, std::move(pieces)));
}

}  // namespace hlog::write

#include "write/restart/mail.hpp"

#include <algorithm>
#include <utility>

#include "read/query/block_loader.hpp"

namespace hlog::write {

Bytes Mail::exchange(Group& group) {
    std::map<std::uint64_t, Bytes> messages;
    for (auto& [rank, out] : outgoing_) {
        messages.emplace_hint(messages.end(), rank, std::move(out.bytes));
    }
    *this = {};
    return group.exchange(messages);
}

void deliver(Group& group, const std::function<void(Mail&)>& fill, const TakeMessage& take) {
    Mail mail;
    on_all_ranks(group, [&] { fill(mail); });
    const Bytes received = mail.exchange(group);
    on_all_ranks(group, [&] {
        for (format::Decoder in(received); !in.rest().empty();) {
            take(in);
        }
    });
}

void deliver_in_rounds(Group& group, const std::function<bool(Mail&)>& fill,
                       const TakeMessage& take) {
    bool more = false;
    do {
        deliver(
            group, [&](Mail& mail) { more = fill(mail); }, take);
    } while (on_any_rank(group, more));
}

std::vector<Errand> spread(Group& group, const Layout& layout, std::vector<Errand> errands) {
    const auto cost = [](const Errand& errand) { return errand.entry.bytes + format::page_bytes; };
    std::uint64_t bytes = 0;
    for (std::size_t index = 0; index < errands.size(); ++index) {
        errands[index].rank = group.rank();
        errands[index].index = index;
        bytes += cost(errands[index]);
    }
    Group::Sum at = group.sum(bytes);
    if (at.total == 0 || group.size() == 1) {
        return errands;
    }
    std::vector<Errand> dealt;
    auto next = errands.begin();
    const auto send = [&](Mail& mail) {
        for (; next != errands.end() && mail.count() < entries_in_a_round; ++next) {
            const std::uint64_t middle = at.before + cost(*next) / 2;
            at.before += cost(*next);
            format::Encoder& out = mail.to(read::scaled(group.size(), middle, at.total));
            format::encode(out.varint(next->run), next->entry, layout);
            out.varint(next->rank).varint(next->index);
        }
        return next != errands.end();
    };
    deliver_in_rounds(group, send, [&](format::Decoder& in) {
        dealt.push_back({in.varint(), format::decode_entry(in, layout), in.varint(), in.varint()});
    });
    std::ranges::sort(dealt, {}, [](const Errand& e) { return std::pair(e.rank, e.index); });
    return dealt;
}

}  // namespace hlog::write

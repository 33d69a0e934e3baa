#include "write/group.hpp"

#include "format/bytes.hpp"
#include "model/message.hpp"

namespace hlog::write {

void on_all_ranks(Group& group, const std::function<void()>& step) {
    const auto failure = failure_of(step);
    const std::uint64_t from_top = group.max(failure ? group.size() - group.rank() : 0);
    if (from_top == 0) {
        return;
    }
    const std::uint64_t rank = group.size() - from_top;
    format::Encoder out;
    if (failure) {
        out.u64(static_cast<std::uint64_t>(failure->code())).string(std::string(failure->what()));
    }
    group.broadcast(out.bytes, rank);
    format::Decoder in(out.bytes);
    const auto code = static_cast<ErrorCode>(in.u64());
    raise(code, group.names_ranks() ? message("rank ", rank, ": ") : "", in.text());
}

void on_all_ranks_then_close(Group& group, const std::function<void()>& step) {
    const auto failure = failure_of([&] { on_all_ranks(group, step); });
    group.close();
    if (failure) {
        raise(*failure);
    }
}

Bytes from_rank_0(Group& group, const std::function<Bytes()>& step) {
    Bytes bytes;
    on_all_ranks(group, [&] {
        if (group.rank() == 0) {
            bytes = step();
        }
    });
    group.broadcast(bytes, 0);
    return bytes;
}

}  // namespace hlog::write

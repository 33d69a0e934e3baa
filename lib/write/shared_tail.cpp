#include "write/shared_tail.hpp"

#include <algorithm>
#include <utility>

#include "write/index_builder.hpp"

namespace hlog::write {
namespace {

// No rank receives more entries than this at a time, however many ranks there are.
constexpr std::uint64_t fan_in = 64;

}  // namespace

std::uint64_t SharedTail::place(std::uint64_t bytes) {
    const Group::Sum sum = group_.sum(format::round_up(bytes, page_bytes_));
    end_ = format::round_up(end_, page_bytes_);
    return std::exchange(end_, end_ + sum.total) + sum.before;
}

SharedTail::Root SharedTail::write_index(const BuildIndex& build) {
    Root root = write_level(build);
    for (std::uint64_t span = 1; span < group_.size(); span *= fan_in) {
        root = join_neighbours(root, span);
    }
    return root;
}

/// Does a dry run of `build` to learn its size, gets it a place, and runs it there.
SharedTail::Root SharedTail::write_level(const BuildIndex& build) {
    Target dry_run = target_;
    dry_run.file = nullptr;
    FrameWriter measure(dry_run, 0);
    on_all_ranks(group_, [&] { build(measure); });
    FrameWriter out(target_, place(measure.end().value()));
    Root root;
    on_all_ranks(group_, [&] { root = build(out); });
    return root;
}

/// Every `span`-th rank has a root. Afterwards, every `span * fan_in`-th has one over them.
SharedTail::Root SharedTail::join_neighbours(const Root& root, std::uint64_t span) {
    const Layout& layout = *target_.layout;
    const std::uint64_t rank = group_.rank();
    const std::uint64_t leader = rank - rank % (span * fan_in);
    format::Encoder roots;
    if (root) {
        format::encode(roots, *root, layout);
    }
    if (rank == leader) {
        const std::uint64_t end = std::min(group_.size(), rank + span * fan_in);
        for (std::uint64_t from = rank + span; from < end; from += span) {
            roots.raw(group_.receive(from));
        }
    } else if (rank % span == 0) {
        group_.send(std::exchange(roots.bytes, {}), leader);
    }
    return write_level([&](FrameWriter& out) {
        IndexBuilder index;
        for (format::Decoder in(roots.bytes); !in.rest().empty();) {
            index.add(format::decode_entry(in, layout), out);
        }
        return index.finish(out);
    });
}

}  // namespace hlog::write

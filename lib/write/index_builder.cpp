#include "write/index_builder.hpp"

#include <algorithm>

namespace hlog::write {
namespace {

constexpr std::uint64_t node_bytes = 64 << 10;
constexpr std::uint64_t node_header_bytes = format::common_header_bytes + 8;

/// At least 2, as the smallest extent holds three of the largest entries.
std::size_t node_capacity(const Target& target) {
    const std::uint64_t bytes =
        std::clamp<std::uint64_t>(target.extent_bytes, 16 << 10, node_bytes);
    return (bytes - node_header_bytes) / format::entry_bytes(*target.layout);
}

/// Writes `entries` as one frame, empties them, and returns the entry that leads there.
format::Entry write_node(std::vector<format::Entry>& entries, FrameWriter& out) {
    const Layout& layout = *out.target().layout;
    format::Encoder payload;
    payload.bytes.reserve(entries.size() * format::entry_bytes(layout));
    for (const format::Entry& entry : entries) {
        format::encode(payload, entry, layout);
    }
    format::Entry node{false, 0, payload.bytes.size(), format::summarize(entries)};
    node.offset = out.write({.kind = format::Kind::index,
                             .fields = format::Encoder().u64(format::entry_bytes(layout)).bytes},
                            payload.bytes);
    entries.clear();
    return node;
}

}  // namespace

void IndexBuilder::add(format::Entry entry, std::size_t level, FrameWriter& out) {
    levels_.resize(std::max(levels_.size(), level + 1));
    levels_[level].push_back(std::move(entry));
    if (levels_[level].size() == node_capacity(out.target())) {
        add(write_node(levels_[level], out), level + 1, out);
    }
}

std::optional<format::Entry> IndexBuilder::finish(FrameWriter& out) {
    std::optional<format::Entry> root;
    for (std::vector<format::Entry>& level : levels_) {
        if (root) {
            level.push_back(std::move(*root));
        }
        if (!level.empty()) {
            root = level.size() == 1 ? level.front() : write_node(level, out);
        }
    }
    levels_.clear();
    return root;
}

}  // namespace hlog::write

#include "write/index_builder.hpp"

#include <algorithm>
#include <utility>

#include "format/index.hpp"

namespace hlog::write {
namespace {

/// What the entries of one frame may take. The smallest extent holds three of the largest.
std::size_t node_capacity(const Target& target) {
    return std::max(std::min<std::uint64_t>(target.extent_bytes, 64 << 10),
                    format::least_index_bytes(*target.layout)) -
           format::index_header_bytes;
}

}  // namespace

format::Entry IndexBuilder::Level::write(FrameWriter& out) {
    format::IndexContent content = format::encode_index(entries, *out.target().layout);
    format::Entry node{false, 0, content.payload.size(), format::summarize(entries)};
    node.offset = out.write({.kind = format::Kind::index, .fields = std::move(content.fields)},
                            content.payload);
    entries.clear();
    bytes = 0;
    return node;
}

void IndexBuilder::add(format::Entry entry, std::size_t level, FrameWriter& out) {
    const Layout& layout = *out.target().layout;
    const std::size_t capacity = node_capacity(out.target());
    const std::size_t least_bytes = format::bytes_in_index({}, layout);
    entry.id_list.shrink_to(
        std::min(format::IdList::budget_for(entry.bytes), capacity - least_bytes));
    const std::size_t bytes = format::bytes_in_index(entry, layout);
    levels_.resize(std::max(levels_.size(), level + 1));
    if (levels_[level].bytes + bytes > capacity) {
        add(levels_[level].write(out), level + 1, out);
    }
    levels_[level].entries.push_back(std::move(entry));
    levels_[level].bytes += bytes;
    if (levels_[level].bytes + least_bytes > capacity) {
        add(levels_[level].write(out), level + 1, out);
    }
}

std::optional<format::Entry> IndexBuilder::finish(FrameWriter& out) {
    std::optional<format::Entry> root;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
        if (root) {
            add(*std::exchange(root, {}), level, out);
        }
        if (Level& rest = levels_[level]; !rest.entries.empty()) {
            root = rest.entries.size() == 1 ? rest.entries.front() : rest.write(out);
        }
    }
    levels_.clear();
    return root;
}

}  // namespace hlog::write

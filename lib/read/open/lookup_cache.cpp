#include "read/open/lookup_cache.hpp"

namespace hlog::read {
namespace {

// About what the heap and a hash table add to each item.
constexpr std::uint64_t item_overhead = 48;

std::uint64_t memory_of(const format::Entry& entry) {
    return sizeof entry + item_overhead + entry.summary.extremes.size() * sizeof(Extremes) +
           entry.id_list.bytes().size();
}

}  // namespace

LookupCache::Entries LookupCache::children(std::uint64_t run, const format::Entry& parent) const {
    const std::lock_guard lock(mutex_);
    const auto found = nodes_.find(parent.offset);
    const bool same = found != nodes_.end() && found->second.run == run &&
                      found->second.parent.bytes == parent.bytes &&
                      found->second.parent.summary == parent.summary;
    return same ? found->second.entries : nullptr;
}

void LookupCache::keep_children(std::uint64_t run, const format::Entry& parent, Entries entries) {
    std::uint64_t bytes = memory_of(parent);
    for (const format::Entry& entry : *entries) {
        bytes += memory_of(entry);
    }
    const std::lock_guard lock(mutex_);
    if (!nodes_.contains(parent.offset) && reserve(bytes)) {
        nodes_.emplace(parent.offset, Node{run, parent, std::move(entries), bytes});
    }
}

bool LookupCache::move_to(const Range& batches) {
    const std::lock_guard lock(mutex_);
    std::erase_if(brief_, [&](const auto& item) {
        const bool left = item.second.last < batches.first || item.second.first > batches.last;
        if (const auto node = left ? nodes_.find(item.first) : nodes_.end(); node != nodes_.end()) {
            bytes_ -= node->second.bytes;
            full_ = false;
            nodes_.erase(node);
        }
        return left;
    });
    first_batches_ = first_batches_.value_or(batches);
    moved_ = moved_ || batches.first != first_batches_->first;
    return moved_ && batches.last != UINT64_MAX;
}

void LookupCache::keep_briefly(const format::Entry& parent) {
    if (const std::lock_guard lock(mutex_); !full_ && !nodes_.contains(parent.offset)) {
        brief_[parent.offset] = {parent.summary.batch_min, parent.summary.batch_max};
    }
}

bool LookupCache::may_hold(const format::Entry& block, const Range& ids) const {
    const format::IdList* list = nullptr;
    if (const std::lock_guard lock(mutex_); lists_.contains(block.offset)) {
        list = &lists_.at(block.offset);  // It is never changed or moved.
    }
    return list == nullptr || list->may_hold(ids);
}

void LookupCache::keep_ids(const format::Entry& entry, const Block& block, const Layout& layout) {
    if (const std::lock_guard lock(mutex_); full_ || lists_.contains(entry.offset)) {
        return;
    }
    // In memory, a list may be finer than in the file.
    const std::size_t budget = format::pad(block.records.size() + 1) / 8;
    format::IdList list =
        format::IdList::in_detail(block.records, block.trailer.empty, layout, budget);
    const std::lock_guard lock(mutex_);
    if (reserve(sizeof list + item_overhead + list.bytes().size())) {
        lists_.emplace(entry.offset, std::move(list));
    }
}

bool LookupCache::reserve(std::uint64_t bytes) {
    full_ = full_ || bytes > most_bytes - bytes_;
    bytes_ += full_ ? 0 : bytes;
    return !full_;
}

}  // namespace hlog::read

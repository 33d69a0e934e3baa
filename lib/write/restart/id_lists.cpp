#include "write/restart/id_lists.hpp"

#include <utility>

namespace hlog::write {

void IdLists::add(const Errand& errand, const read::Block& block) {
    const format::Entry& entry = errand.entry;
    if (entry.summary.regular || entry.summary.ids.empty() || !entry.id_list.bytes().empty() ||
        bytes_ >= most_bytes) {
        return;
    }
    const format::IdList list = format::IdList::of(block.records, block.trailer.empty, layout_,
                                                   format::IdList::budget_for(entry.bytes));
    if (!list.bytes().empty()) {
        lists_.to(errand.rank).u64(errand.index).string(list.bytes());
        bytes_ += list.bytes().size();
    }
}

void IdLists::hand_back(Group& group, std::span<read::Survey::FoundBlock* const> blocks) {
    deliver(
        group, [this](Mail& mail) { mail = std::exchange(lists_, {}); },
        [blocks](format::Decoder& in) {
            format::Entry& entry = blocks[in.u64()]->entry;
            entry.id_list = format::IdList(in.string());
        });
}

}  // namespace hlog::write

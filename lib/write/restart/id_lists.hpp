#pragma once

#include <cstddef>
#include <span>

#include "read/open/survey.hpp"
#include "write/restart/mail.hpp"

namespace hlog::write {

/// Lists the IDs of the blocks that a recovery reads anyway, so that its index serves lookups as
/// that of a closed run does.
class IdLists {
public:
    explicit IdLists(const Layout& layout) : layout_(layout) {}

    /// `errand` comes from `spread`. Does nothing once this rank has made `most_bytes` of lists.
    void add(const Errand& errand, const read::Block& block);

    /// Collective. Puts each list into the entry of the block that its errand was made for.
    /// `blocks` has this rank's, in the order of the errands that it gave to `spread`.
    void hand_back(Group& group, std::span<read::Survey::FoundBlock* const> blocks);

private:
    static constexpr std::size_t most_bytes = 32 << 20;

    const Layout& layout_;
    Mail lists_;
    std::size_t bytes_ = 0;
};

}  // namespace hlog::write

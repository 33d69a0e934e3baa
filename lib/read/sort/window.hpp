#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hlog/scan.hpp>

#include "model/buffer.hpp"
#include "model/key_sort.hpp"
#include "model/layout.hpp"

namespace hlog::read {

/// Copies of histories from many segments, which leave in the order of their IDs, then of their
/// segments, and then of their arrival. Its use is a cycle: `add`, `sort`, `pop` while `ready`,
/// and `compact`.
class Window {
public:
    using Position = std::pair<std::uint64_t, std::uint32_t>;  ///< ID and segment.

    explicit Window(const Layout& layout) : layout_(layout) {}

    /// The memory that its histories take, with what sorting them needs.
    [[nodiscard]] std::size_t memory() const;

    void add(const Chunk& histories, std::uint32_t segment);

    /// Makes the histories up to `last` ready.
    void sort(Position last);

    [[nodiscard]] bool ready() const { return !order_.empty(); }

    /// The next history's records, valid until `compact`.
    std::span<const std::byte> pop(std::uint32_t& length) {
        // The histories are scattered in memory, but their order is known.
        constexpr std::size_t ahead = 16;
        if (2 * ahead < order_.size()) {
            __builtin_prefetch(&leaving_[order_[2 * ahead]]);
            __builtin_prefetch(records_.data() + leaving_[order_[ahead]].offset);
        }
        const CopiedHistory& history = leaving_[order_.front()];
        order_ = order_.subspan(1);
        length = history.length;
        return {records_.data() + history.offset, length * layout_.record_bytes};
    }

    /// Forgets the histories that have left.
    void compact();

private:
    struct CopiedHistory {
        std::uint64_t id;
        std::uint32_t segment;
        std::uint32_t length;
        std::size_t offset;
    };

    const Layout& layout_;
    std::vector<CopiedHistory> histories_;
    Buffer records_;
    std::size_t bytes_ = 0;
    std::vector<CopiedHistory> leaving_;
    KeySorter sorter_;
    std::span<const std::uint32_t> order_;  ///< The indices in `leaving_` that are still to pop.
};

}  // namespace hlog::read

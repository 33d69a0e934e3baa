#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <hlog/query.hpp>
#include <hlog/scan.hpp>

#include "format/bytes.hpp"
#include "model/layout.hpp"

namespace hlog::format {

/// The ranges in which a block's IDs lie, packed. It tells blocks apart whose ranges from the
/// lowest to the highest ID overlap, as they do when IDs are dealt out on demand.
///
/// To fit its budget a list may be coarse, and hold more IDs than its block. The default, which
/// stands for no list, holds every ID, and so does one that does not parse.
class IdList {
public:
    static constexpr std::size_t most_bytes = 48 << 10;

    IdList() = default;
    explicit IdList(ByteView encoded) : bytes_(encoded.begin(), encoded.end()) {}

    /// Lists the keys of `records`, which are sorted and in this machine's byte order, and the IDs
    /// in `empty`. Gives no list if one within `budget` bytes would rule out few IDs. It is quick
    /// enough for a writer, because it bridges short gaps, and gives up on scattered IDs.
    static IdList of(ByteView records, std::span<const IdRun> empty, const Layout& layout,
                     std::size_t budget);

    /// The same, but exact if `budget` allows. Scattered IDs take about 10 ns each.
    static IdList in_detail(ByteView records, std::span<const IdRun> empty, const Layout& layout,
                            std::size_t budget);

    /// What the list of a block with a payload of this size may take: 1/64 of the block's pages.
    static std::size_t budget_for(std::uint64_t payload_bytes);

    /// Coarsens the list, or drops it, until it takes at most `budget` bytes.
    void shrink_to(std::size_t budget);

    [[nodiscard]] bool may_hold(const Range& ids) const;

    /// Ascending and apart. Absent if the list does not parse.
    [[nodiscard]] std::optional<std::vector<Range>> ranges() const;

    /// Empty for no list.
    [[nodiscard]] const Bytes& bytes() const { return bytes_; }

private:
    Bytes bytes_;
};

}  // namespace hlog::format

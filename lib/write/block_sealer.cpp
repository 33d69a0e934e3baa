#include "write/block_sealer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "model/id_set.hpp"

namespace hlog::write {
namespace {

/// Tests for multiples with a multiplication, which is many times faster than a division.
class Divisor {
public:
    explicit Divisor(std::uint64_t value) {
        if (value != 0) {
            twos_ = std::countr_zero(value);
            largest_quotient_ = UINT64_MAX / value;
            // Newton's method doubles the correct bits of the odd part's inverse modulo 2^64.
            for (int bits = 1; bits < 64; bits *= 2) {
                inverse_ *= 2 - (value >> twos_) * inverse_;
            }
        }
    }

    /// 0 divides only itself.
    [[nodiscard]] bool divides(std::uint64_t number) const {
        return std::rotr(number * inverse_, twos_) <= largest_quotient_;
    }

private:
    int twos_ = 0;
    std::uint64_t inverse_ = 1;
    std::uint64_t largest_quotient_ = 0;
};

/// What one pass over the keys shows.
struct Keys {
    bool sorted = true;
    std::uint64_t min = UINT64_MAX;
    std::uint64_t max = 0;
    std::uint64_t stride = 0;  ///< Divides all their differences.
    bool evenly_spaced = false;
};

/// `next_key()` gives the IDs of `count` histories in turn.
template <class NextKey>
Keys survey_keys(std::size_t count, NextKey next_key) {
    if (count == 0) {
        return {};
    }
    const std::uint64_t first = next_key();
    if (count == 1) {
        return {true, first, first, 0, true};
    }
    // Most blocks have evenly spaced keys, which need no more than this loop.
    std::uint64_t previous = first;
    std::uint64_t id = next_key();
    const std::uint64_t gap = id - first;
    std::size_t left = count - 1;  // Of those from `id` on.
    for (; id - previous == gap && id >= previous; id = next_key()) {
        previous = id;
        if (--left == 0) {
            return {true, first, id, gap, true};
        }
    }
    Keys keys{true, first, previous, previous != first ? gap : 0, false};
    for (Divisor stride(keys.stride);; id = next_key()) {
        keys.sorted &= id >= previous;
        previous = id;
        keys.max = std::max(keys.max, id);
        // A new least key is rare, so this branch is easy to predict whatever the order.
        std::uint64_t apart = id - keys.min;
        if (id < keys.min) [[unlikely]] {
            apart = keys.min - id;
            keys.min = id;
        }
        if (!stride.divides(apart)) [[unlikely]] {
            keys.stride = std::gcd(keys.stride, apart);
            stride = Divisor(keys.stride);
        }
        if (--left == 0) {
            return keys;
        }
    }
}

/// Looks at the first record of each history. Without `lengths`, each has one.
Keys survey_keys(std::span<const std::byte> records, std::span<const std::uint32_t> lengths,
                 const Layout& layout) {
    const std::size_t step = layout.record_bytes;
    const std::byte* at = records.data() + layout.key_offset;
    if (lengths.empty()) {
        return survey_keys(records.size() / step, [at, step]() mutable {
            return load<std::uint64_t>(std::exchange(at, at + step));
        });
    }
    return survey_keys(lengths.size(), [at, step, length = lengths.begin()]() mutable {
        return load<std::uint64_t>(std::exchange(at, at + step * *length++));
    });
}

template <std::size_t Bytes>
void gather(const std::byte* from, std::byte* to, std::span<const std::uint32_t> order,
            std::size_t record_bytes) {
    const std::size_t bytes = Bytes != 0 ? Bytes : record_bytes;
    for (const std::uint32_t row : order) {
        std::memcpy(to, from + row * bytes, bytes);
        to += bytes;
    }
}

}  // namespace

void BlockSealer::list_lengths(const BlockBuffer& block) {
    std::vector<std::uint32_t>& lengths = trailer_.lengths;
    lengths.clear();
    if (block.joined_.empty()) {
        return;
    }
    // The records between two joined histories are histories of their own.
    const std::size_t step = layout_.record_bytes;
    std::size_t at = 0;
    for (const auto [offset, length] : block.joined_) {
        for (; at < offset; at += step) {
            lengths.push_back(1);
        }
        lengths.push_back(length);
        at += length * step;
    }
    lengths.insert(lengths.end(), (block.records().size() - at) / step, 1);
}

void BlockSealer::sort(BlockBuffer& block, std::uint64_t min, std::uint64_t max) {
    const std::size_t bytes = block.records().size();
    const auto order =
        sorter_.order({block.records(), layout_.record_bytes, layout_.key_offset, min, max});
    if (!block.joined_.empty()) {
        // The sort is stable, so each history's rows stay together, the first in front.
        length_at_row_.resize(order.size());
        std::size_t row = 0;
        for (const std::uint32_t length : trailer_.lengths) {
            length_at_row_[std::exchange(row, row + length)] = length;
        }
        row = 0;
        for (std::uint32_t& length : trailer_.lengths) {
            length = length_at_row_[order[row]];
            row += length;
        }
    }
    spare_.reserve(block.header_bytes_ + std::max(bytes, block.payload_aim_) +
                   2 * BlockBuffer::slack_bytes);
    std::byte* const to = spare_.data() + block.header_bytes_;
    switch (layout_.record_bytes) {
        case 16:
            gather<16>(block.begin(), to, order, 0);
            break;
        case 32:
            gather<32>(block.begin(), to, order, 0);
            break;
        case 64:
            gather<64>(block.begin(), to, order, 0);
            break;
        default:
            gather<0>(block.begin(), to, order, layout_.record_bytes);
    }
    std::swap(block.storage_, spare_);
    block.next = block.begin() + bytes;
}

void BlockSealer::summarize_ids(BlockBuffer& block, format::Summary& summary) {
    Keys keys = survey_keys(block.records(), trailer_.lengths, layout_);
    if (!keys.sorted) {
        sort(block, keys.min, keys.max);
    }
    if (!std::is_sorted(block.empty_.begin(), block.empty_.end())) {
        std::sort(block.empty_.begin(), block.empty_.end());
    }
    for (const std::uint64_t id : block.empty_) {
        push_id(trailer_.empty, id);
    }
    const std::uint64_t some_id =
        keys.min <= keys.max || block.empty_.empty() ? keys.min : block.empty_[0];
    for (const IdRun& run : trailer_.empty) {
        const std::uint64_t apart = std::max(run.first, some_id) - std::min(run.first, some_id);
        keys.stride = keys.stride == 1 ? 1 : std::gcd(std::gcd(keys.stride, apart), run.stride);
        keys.min = std::min(keys.min, run.first);
        keys.max = std::max(keys.max, last_id(run));
    }
    if (keys.min > keys.max) {
        return;
    }
    const std::uint64_t stride = std::max<std::uint64_t>(keys.stride, 1);
    summary.ids = {keys.min, keys.max, stride, keys.min % stride, keys.min % stride};

    // As many IDs as places from min to max fill them all, unless one repeats.
    const std::size_t histories = block.joined_.empty() ? summary.records : trailer_.lengths.size();
    summary.regular = (keys.max - keys.min) / stride == histories + block.empty_.size() - 1;
    if (!summary.regular || (keys.evenly_spaced && block.empty_.empty())) {
        return;
    }
    auto empty = block.empty_.begin();
    std::size_t history = 0;
    const std::byte* record = block.begin();
    for (std::size_t place = 0; summary.regular && place < histories + block.empty_.size();
         ++place) {
        const std::uint64_t id = keys.min + place * stride;
        if (history < histories && layout_.id(record) == id) {
            record +=
                layout_.record_bytes * (block.joined_.empty() ? 1 : trailer_.lengths[history]);
            ++history;
        } else {
            summary.regular = empty != block.empty_.end() && *empty++ == id;
        }
    }
}

SealedBlock BlockSealer::seal(BlockBuffer& block) {
    format::Summary summary{.blocks = 1,
                            .records = block.records().size() / layout_.record_bytes,
                            .empty = block.empty_.size(),
                            .unnamed = block.unnamed_};
    trailer_.empty.clear();
    list_lengths(block);
    if (layout_.keyed) {
        summarize_ids(block, summary);
    }
    summary.histories = (block.joined_.empty() ? summary.records : trailer_.lengths.size()) +
                        summary.empty + block.unnamed_;
    round_(block.records());
    summary.extremes =
        find_extremes(layout_, block.records(), Instructions::avx512, KeyOrder::ascending);
    format::IdList id_list;
    if (layout_.keyed && !summary.regular) {
        id_list = format::IdList::of(block.records(), trailer_.empty, layout_,
                                     format::IdList::budget_for(block.records().size() + 1));
    }
    format::swap_if_big_endian(block.records(), layout_);

    Bytes& trailer = encoded_trailer_.bytes;
    trailer.clear();
    format::encode(encoded_trailer_, trailer_);
    block.reserve(trailer.size());
    const codec::Payload stored = encoder_.encode(
        {block.begin(), std::copy(trailer.begin(), trailer.end(), block.next)}, summary.records);
    return {std::move(summary), stored.bytes, stored.codec, std::move(id_list)};
}

}  // namespace hlog::write

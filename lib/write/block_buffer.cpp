#include "write/block_buffer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "model/id_set.hpp"

namespace hlog::write {
namespace {

// What a history of several records, or of none, is reckoned to add to the trailer. If it adds
// more, the frame is longer than was aimed at.
constexpr std::size_t trailer_bytes_each = 4;

// Covers a frame's padding, and what `find_extremes` reads past the records.
constexpr std::size_t slack_bytes = format::page_bytes;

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

Keys survey_keys(std::span<const std::byte> records, const Layout& layout) {
    const std::size_t step = layout.record_bytes;
    const std::size_t count = records.size() / step;
    const auto key = [at = records.data() + layout.key_offset, step](std::size_t row) {
        return load<std::uint64_t>(at + row * step);
    };
    if (count == 0) {
        return {};
    }
    // Most blocks have evenly spaced keys, which need no more than this loop.
    const std::uint64_t gap = count > 1 ? key(1) - key(0) : 0;
    std::size_t row = 1;
    for (std::uint64_t previous = key(0); row < count; ++row) {
        const std::uint64_t id = key(row);
        if (id - previous != gap || id < previous) {
            break;
        }
        previous = id;
    }
    Keys keys{true, key(0), key(row - 1), row > 1 ? gap : 0, row == count};
    Divisor stride(keys.stride);
    for (std::uint64_t previous = keys.max; row < count; ++row) {
        const std::uint64_t id = key(row);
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
    }
    return keys;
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

BlockBuffer::BlockBuffer(const Layout& layout)
    : layout_(layout), header_bytes_(format::block_header_bytes(layout)) {
    discard();
}

void BlockBuffer::discard() {
    storage_ = {};
    spare_ = {};
    sorter_ = {};
    reset(0);
}

void BlockBuffer::reset(std::size_t frame_bytes) {
    payload_aim_ = frame_bytes - std::min(frame_bytes, header_bytes_);
    const std::size_t needed =
        header_bytes_ + payload_aim_ + layout_.record_bytes + 2 * slack_bytes;
    storage_.reserve(needed);
    next = begin();
    joined_.clear();
    empty_.clear();
    unnamed_ = 0;
}

bool BlockBuffer::empty() const {
    return next == begin() && empty_.empty() && unnamed_ == 0;
}

std::size_t BlockBuffer::room() const {
    const std::size_t used =
        records().size() + trailer_bytes_each * (joined_.size() + empty_.size());
    return empty_.size() < format::most_empty_ids ? payload_aim_ - std::min(payload_aim_, used) : 0;
}

void BlockBuffer::reserve(std::size_t bytes) {
    const std::size_t used = header_bytes_ + records().size();
    if (used + bytes + slack_bytes > storage_.size()) {
        storage_.reserve(used + bytes + 2 * slack_bytes, used);
        next = storage_.data() + used;
    }
}

void BlockBuffer::join_last(std::size_t records) {
    const std::size_t end = this->records().size() / layout_.record_bytes;
    joined_.push_back(
        {static_cast<std::uint32_t>(end - records), static_cast<std::uint32_t>(records)});
}

void BlockBuffer::list_lengths(std::span<const std::uint32_t> order) {
    trailer_.lengths.clear();
    if (joined_.empty()) {
        return;
    }
    const std::size_t rows = records().size() / layout_.record_bytes;
    if (order.empty()) {
        std::size_t row = 0;
        for (const auto [first_row, length] : joined_) {
            trailer_.lengths.insert(trailer_.lengths.end(), first_row - row, 1);
            trailer_.lengths.push_back(length);
            row = first_row + length;
        }
        trailer_.lengths.insert(trailer_.lengths.end(), rows - row, 1);
        return;
    }
    // The sort is stable, so each history's rows stay together, the first in front.
    length_at_row_.assign(rows, 1);
    for (const auto [first_row, length] : joined_) {
        length_at_row_[first_row] = length;
    }
    for (std::size_t row = 0; row < rows; row += trailer_.lengths.back()) {
        trailer_.lengths.push_back(length_at_row_[order[row]]);
    }
}

void BlockBuffer::sort(std::uint64_t min, std::uint64_t max) {
    const std::size_t bytes = records().size();
    const auto order =
        sorter_.order({records(), layout_.record_bytes, layout_.key_offset, min, max});
    list_lengths(order);
    spare_.reserve(header_bytes_ + std::max(bytes, payload_aim_) + 2 * slack_bytes);
    std::byte* const to = spare_.data() + header_bytes_;
    switch (layout_.record_bytes) {
        case 16:
            gather<16>(begin(), to, order, 0);
            break;
        case 32:
            gather<32>(begin(), to, order, 0);
            break;
        case 64:
            gather<64>(begin(), to, order, 0);
            break;
        default:
            gather<0>(begin(), to, order, layout_.record_bytes);
    }
    std::swap(storage_, spare_);
    next = begin() + bytes;
}

void BlockBuffer::summarize_ids(format::Summary& summary) {
    Keys keys = survey_keys(records(), layout_);
    if (keys.sorted) {
        list_lengths({});
    } else {
        sort(keys.min, keys.max);
    }
    if (!std::is_sorted(empty_.begin(), empty_.end())) {
        std::sort(empty_.begin(), empty_.end());
    }
    for (const std::uint64_t id : empty_) {
        push_id(trailer_.empty, id);
    }
    const std::uint64_t some_id = keys.min <= keys.max || empty_.empty() ? keys.min : empty_[0];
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
    const std::size_t histories = joined_.empty() ? summary.records : trailer_.lengths.size();
    summary.regular = (keys.max - keys.min) / stride == histories + empty_.size() - 1;
    if (!summary.regular || (keys.evenly_spaced && empty_.empty())) {
        return;
    }
    auto empty = empty_.begin();
    std::size_t history = 0;
    const std::byte* record = begin();
    for (std::size_t place = 0; summary.regular && place < histories + empty_.size(); ++place) {
        const std::uint64_t id = keys.min + place * stride;
        if (history < histories && layout_.id(record) == id) {
            record += layout_.record_bytes * (joined_.empty() ? 1 : trailer_.lengths[history]);
            ++history;
        } else {
            summary.regular = empty != empty_.end() && *empty++ == id;
        }
    }
}

SealedBlock BlockBuffer::seal(const Rounder& round) {
    format::Summary summary{.blocks = 1,
                            .records = records().size() / layout_.record_bytes,
                            .empty = empty_.size(),
                            .unnamed = unnamed_};
    trailer_.empty.clear();
    if (layout_.keyed) {
        summarize_ids(summary);
    } else {
        list_lengths({});
    }
    summary.histories =
        (joined_.empty() ? summary.records : trailer_.lengths.size()) + summary.empty + unnamed_;
    round(records());
    summary.extremes = find_extremes(layout_, records());
    format::IdList id_list;
    if (layout_.keyed && !summary.regular) {
        id_list = format::IdList::of(records(), trailer_.empty, layout_,
                                     format::IdList::budget_for(records().size() + 1));
    }
    format::swap_if_big_endian(records(), layout_);

    Bytes& trailer = encoded_trailer_.bytes;
    trailer.clear();
    format::encode(encoded_trailer_, trailer_);
    reserve(trailer.size());
    return {.summary = std::move(summary),
            .payload = {begin(), std::copy(trailer.begin(), trailer.end(), next)},
            .id_list = std::move(id_list)};
}

}  // namespace hlog::write

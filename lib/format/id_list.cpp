// A list divides the IDs into cells of 2^shift, and stores the runs of cells that hold an ID: each
// run's distance from the one before, and its length, in exponential Golomb codes.

#include "format/id_list.hpp"

#include <algorithm>
#include <bit>

#include <boost/endian/conversion.hpp>

#include <hlog/error.hpp>

#include "model/id_set.hpp"

namespace hlog::format {
namespace {

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned count) {
    return value & ((std::uint64_t{1} << count) - 1);
}

unsigned width_of(std::uint64_t value) {
    return static_cast<unsigned>(std::bit_width(value));
}

/// Adds codes to some bytes, lowest bit first.
class CodeWriter {
public:
    CodeWriter(Bytes& bytes, std::size_t budget) : bytes_(bytes) {
        const std::size_t used = bytes.size();
        bytes.resize(std::max(used, budget) + 64);  // Room for two codes past the budget.
        at_ = bytes.data() + used;
        end_ = bytes.data() + budget;
    }

    /// `value` is below 2^63.
    void code(std::uint64_t value, unsigned order) {
        const std::uint64_t raised = value + (std::uint64_t{1} << order);
        const unsigned digits = width_of(raised) - 1;
        const unsigned zeros = digits - order;
        if (zeros + digits < 56) [[likely]] {
            put((low_bits(raised, digits) << 1 | 1) << zeros, zeros + 1 + digits);
        } else {
            put_long(std::uint64_t{1} << zeros, zeros + 1);
            put_long(low_bits(raised, digits), digits);
        }
    }

    [[nodiscard]] bool fits() const { return at_ < end_; }

    void finish() {
        bytes_.resize(static_cast<std::size_t>(at_ - bytes_.data()) + (filled_ != 0 ? 1 : 0));
    }

private:
    /// At most 56 bits.
    void put(std::uint64_t bits, unsigned count) {
        pending_ |= bits << filled_;
        filled_ += count;
        boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(at_), pending_);
        at_ += filled_ / 8;
        pending_ >>= filled_ / 8 * 8;
        filled_ %= 8;
    }

    void put_long(std::uint64_t bits, unsigned count) {
        const unsigned half = count / 2;
        put(low_bits(bits, half), half);
        put(bits >> half, count - half);
    }

    Bytes& bytes_;
    std::byte* at_;
    std::byte* end_;
    std::uint64_t pending_ = 0;  ///< The `filled_` bits of the byte at `at_`.
    unsigned filled_ = 0;
};

/// Reads what `CodeWriter` wrote. Raises `ErrorCode::damaged`.
class CodeReader {
public:
    explicit CodeReader(ByteView bytes) : bytes_(bytes) {}

    std::uint64_t code(unsigned order) {
        auto zeros = static_cast<unsigned>(std::countr_zero(peek(32)));
        if (zeros >= 32) {
            at_ += 32;
            zeros = 32 + static_cast<unsigned>(std::countr_zero(peek(32)));
            at_ -= 32;
        }
        const unsigned digits = order + zeros;
        require(digits < 64, "a code is too long");
        at_ += zeros + 1;
        std::uint64_t raised = take(std::min(digits, 32U));
        if (digits > 32) {
            raised |= take(digits - 32) << 32;
        }
        require(at_ <= 8 * bytes_.size(), "a code is cut off");
        return (raised | std::uint64_t{1} << digits) - (std::uint64_t{1} << order);
    }

private:
    /// The next `count` bits, at most 32, with zeros past the end.
    [[nodiscard]] std::uint64_t peek(unsigned count) const {
        const std::size_t first = at_ / 8;
        std::uint64_t word = 0;
        if (first + 8 <= bytes_.size()) {
            word = boost::endian::load_little_u64(
                reinterpret_cast<const unsigned char*>(&bytes_[first]));
        } else {
            for (std::size_t byte = first; byte < bytes_.size(); ++byte) {
                word |= std::to_integer<std::uint64_t>(bytes_[byte]) << 8 * (byte - first);
            }
        }
        return low_bits(word >> at_ % 8, count);
    }

    std::uint64_t take(unsigned count) {
        const std::uint64_t bits = peek(count);
        at_ += count;
        return bits;
    }

    ByteView bytes_;
    std::size_t at_ = 0;  ///< In bits.
};

/// Calls `visit` with each range of IDs until it returns false. Returns false if the list is bad.
template <class Visit>
bool visit_ranges(ByteView list, Visit visit) try {
    Decoder in(list);
    const auto exponent = [&in] {
        const std::uint64_t value = in.varint();
        require(value < 64, "an exponent is too large");
        return static_cast<unsigned>(value);
    };
    const unsigned shift = exponent();
    const unsigned gap_order = exponent();
    const unsigned length_order = exponent();
    std::uint64_t left = in.varint();
    std::uint64_t cell = in.varint();
    const std::uint64_t last_cell = UINT64_MAX >> shift;
    require(left != 0 && cell <= last_cell, "it has no run");
    const auto advance = [&](std::uint64_t cells) {
        require(cells <= last_cell - cell, "an ID is too large");
        cell += cells;
    };
    for (CodeReader codes(in.rest());;) {
        const std::uint64_t first = cell << shift;
        advance(codes.code(length_order));
        if (!visit(Range{first, cell << shift | low_bits(UINT64_MAX, shift)}) || --left == 0) {
            return true;
        }
        advance(codes.code(gap_order));
        advance(2);
    }
} catch (const Error&) {
    return false;
}

/// Runs of cells, on their way to a list.
class CellRuns {
public:
    explicit CellRuns(std::vector<Range> ids) : runs_(std::move(ids)) {}

    /// The finest list within `budget` bytes, or nothing if it would be of little use.
    Bytes pack(std::size_t budget) {
        constexpr std::size_t usual_head_bytes = 12;
        if (runs_.size() < 2 || budget <= usual_head_bytes) {
            return {};
        }
        const std::uint64_t most_bits = 8 * (budget - usual_head_bytes);
        // Halving the widest ranges keeps every coded value below 2^63.
        coarsen(span() >> 63);
        while (runs_.size() > 1 && cells_ <= span() - span() / 4) {
            // A code takes a value's own bits, and one or two more.
            const std::uint64_t bits = gap_bits_ + length_bits_ + 11 * runs_.size() / 4;
            if (Bytes list = bits <= most_bits ? encode(budget) : Bytes(); !list.empty()) {
                return list;
            }
            // Each doubling of the cells takes a bit off each gap.
            const std::uint64_t excess = bits - std::min(bits, most_bits);
            coarsen(std::min<std::uint64_t>(excess / runs_.size() + 1, 63 - shift_));
        }
        return {};
    }

private:
    [[nodiscard]] std::uint64_t span() const { return runs_.back().last - runs_.front().first; }

    /// Doubles the cells `steps` times, joins the runs that then touch, and takes their measure.
    void coarsen(std::uint64_t steps) {
        shift_ += steps;
        std::uint64_t cells = 0;
        std::uint64_t gap_bits = 0;
        std::uint64_t length_bits = 0;
        auto kept = runs_.begin();
        const auto keep = [&](const Range& run) {
            cells += run.last - run.first + 1;
            length_bits += width_of(run.last - run.first);
            *kept++ = run;
        };
        Range open{runs_.front().first >> steps, runs_.front().last >> steps};
        for (const Range& run : std::span(runs_).subspan(1)) {
            if (const std::uint64_t first = run.first >> steps; first - open.last > 1) {
                gap_bits += width_of(first - open.last - 2);
                keep(open);
                open.first = first;
            }
            open.last = run.last >> steps;
        }
        keep(open);
        runs_.erase(kept, runs_.end());
        cells_ = cells;
        gap_bits_ = gap_bits;
        length_bits_ = length_bits;
    }

    /// Empty if it does not fit.
    [[nodiscard]] Bytes encode(std::size_t budget) const {
        const auto gap_order = static_cast<unsigned>(gap_bits_ / (runs_.size() - 1));
        const auto length_order = static_cast<unsigned>(length_bits_ / runs_.size());
        Encoder out;
        out.varint(shift_).varint(gap_order).varint(length_order);
        out.varint(runs_.size()).varint(runs_.front().first);
        CodeWriter codes(out.bytes, budget);
        Range before = runs_.front();
        codes.code(before.last - before.first, length_order);
        for (const Range& run : std::span(runs_).subspan(1)) {
            codes.code(run.first - before.last - 2, gap_order);
            codes.code(run.last - run.first, length_order);
            if (!codes.fits()) {
                return {};
            }
            before = run;
        }
        codes.finish();
        return std::move(out.bytes);
    }

    std::vector<Range> runs_;
    std::uint64_t shift_ = 0;
    std::uint64_t cells_ = 0;        ///< In all runs.
    std::uint64_t gap_bits_ = 0;     ///< The sum of the widths of the gaps' values.
    std::uint64_t length_bits_ = 0;  ///< Likewise for the lengths.
};

/// How closely to follow a block's IDs. The defaults follow them exactly.
struct Detail {
    std::uint64_t near = 1;           ///< IDs that are at most this far apart are of one run.
    std::uint64_t near_in_group = 1;  ///< So are `group_rows` keys that span at most this.
    std::size_t bytes_per_run = 0;    ///< Give up on records that have more runs than one for this.

    static constexpr std::size_t group_rows = 8;

    [[nodiscard]] bool has_too_many(std::size_t runs, std::size_t bytes) const {
        constexpr std::size_t spare_runs = 64;
        return runs > spare_runs && (runs - spare_runs) * bytes_per_run > bytes;
    }
};

/// Absent if there are too many, or the keys are out of order, as only those of a forged block are.
std::optional<std::vector<Range>> runs_of_keys(ByteView records, const Layout& layout,
                                               const Detail& detail) {
    std::vector<Range> runs;
    if (records.empty()) {
        return runs;
    }
    const std::size_t step = layout.record_bytes;
    const std::size_t leap = Detail::group_rows * step;
    const auto key_at = [keys = records.data() + layout.key_offset](std::size_t at) {
        return load<std::uint64_t>(keys + at);
    };
    Range open{key_at(0)};
    for (std::size_t at = 0; at + step < records.size();) {
        if (at + leap < records.size() && key_at(at + leap) >= open.last &&
            key_at(at + leap) - open.last <= detail.near_in_group) {
            open.last = key_at(at += leap);
            continue;
        }
        for (const std::size_t end = std::min(at + leap, records.size() - step); at < end;) {
            const std::uint64_t id = key_at(at += step);
            if (id < open.last || id - open.last > detail.near) {
                if (id < open.last || detail.has_too_many(runs.size(), at)) {
                    return std::nullopt;
                }
                runs.push_back(open);
                open.first = id;
            }
            open.last = id;
        }
    }
    runs.push_back(open);
    return runs;
}

/// The runs of `keys` and `empty` together.
std::vector<Range> with_empty_ids(const std::vector<Range>& keys, std::span<const IdRun> empty,
                                  std::uint64_t near) {
    std::vector<Range> runs;
    const auto add = [&](const Range& run) {
        if (runs.empty() || run.first - std::min(run.first, runs.back().last) > near) {
            runs.push_back(run);
        }
        runs.back().last = std::max(runs.back().last, run.last);
    };
    auto key = keys.begin();
    for (const IdRun& run : empty) {
        const bool unbroken = run.stride <= near;
        for (std::uint64_t i = 0; i < (unbroken ? 1 : run.count); ++i) {
            const std::uint64_t id = run.first + i * run.stride;
            for (; key != keys.end() && key->first < id; ++key) {
                add(*key);
            }
            add({id, unbroken ? last_id(run) : id});
        }
    }
    std::for_each(key, keys.end(), add);
    return runs;
}

IdList list_ids(ByteView records, std::span<const IdRun> empty, const Layout& layout,
                std::size_t budget, const Detail& detail) {
    auto runs = runs_of_keys(records, layout, detail);
    if (runs && !empty.empty()) {
        runs = with_empty_ids(*runs, empty, detail.near);
    }
    return runs && !detail.has_too_many(runs->size(), records.size())
               ? IdList(CellRuns(std::move(*runs)).pack(budget))
               : IdList();
}

}  // namespace

IdList IdList::of(ByteView records, std::span<const IdRun> empty, const Layout& layout,
                  std::size_t budget) {
    // Short gaps are mostly left by histories without a record, not by other writers.
    const std::uint64_t rows = records.size() / layout.record_bytes;
    const std::uint64_t span =
        rows == 0 ? 0
                  : layout.id(records.last(layout.record_bytes).data()) - layout.id(records.data());
    const std::uint64_t near = std::min<std::uint64_t>(span / (4 * rows + 1), 16) + 3;
    return list_ids(records, empty, layout, budget, {near, near + 2 * Detail::group_rows, 256});
}

IdList IdList::in_detail(ByteView records, std::span<const IdRun> empty, const Layout& layout,
                         std::size_t budget) {
    return list_ids(records, empty, layout, budget, {});
}

std::size_t IdList::budget_for(std::uint64_t payload_bytes) {
    return std::min<std::uint64_t>(pad(payload_bytes) / 64, most_bytes);
}

void IdList::shrink_to(std::size_t budget) {
    if (bytes_.size() > budget) {
        *this = IdList(CellRuns(ranges().value_or(std::vector<Range>())).pack(budget));
    }
}

bool IdList::may_hold(const Range& ids) const {
    bool found = false;
    const auto look = [&](const Range& run) {
        found = run.last >= ids.first && run.first <= ids.last;
        return run.last < ids.first;
    };
    return bytes_.empty() || !visit_ranges(bytes_, look) || found;
}

std::optional<std::vector<Range>> IdList::ranges() const {
    if (bytes_.empty()) {
        return std::vector{Range{0, UINT64_MAX}};
    }
    std::vector<Range> all;
    const auto add = [&all](const Range& run) {
        all.push_back(run);
        return true;
    };
    return visit_ranges(bytes_, add) ? std::optional(std::move(all)) : std::nullopt;
}

}  // namespace hlog::format

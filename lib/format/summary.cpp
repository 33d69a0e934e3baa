#include "format/summary.hpp"

#include <algorithm>
#include <numeric>

#include <hlog/limits.hpp>

#include "format/block.hpp"
#include "format/frame.hpp"

namespace hlog::format {
namespace {

/// The remainders of `cover` by `divisor`, which divides its stride unless it is one ID.
Range residues(const IdCover& cover, std::uint64_t divisor) {
    if (cover.min == cover.max) {
        return Range{cover.min % divisor};
    }
    const Range reduced{cover.residue_min % divisor, cover.residue_max % divisor};
    const bool wraps =
        cover.residue_max - cover.residue_min >= divisor || reduced.first > reduced.last;
    return wraps ? Range{0, divisor - 1} : reduced;
}

void add_count(std::uint64_t& sum, std::uint64_t count) {
    require(!__builtin_add_overflow(sum, count, &sum), "a count does not fit 64 bits");
}

void encode_extremes(Encoder& out, const std::vector<Extremes>& extremes, const Layout& layout) {
    for (std::size_t i = 0; i < layout.bounded.size(); ++i) {
        const Type type = layout.bounded[i].field->type;
        out.u64(bits_of(type, extremes[i].min)).u64(bits_of(type, extremes[i].max));
    }
}

std::vector<Extremes> decode_extremes(Decoder& in, const Layout& layout) {
    std::vector<Extremes> extremes;
    extremes.reserve(layout.bounded.size());
    for (const Column& column : layout.bounded) {
        const Type type = column.field->type;
        extremes.push_back({ordinal_of(type, in.u64()), ordinal_of(type, in.u64())});
    }
    return extremes;
}

/// `table` is a `Summary` or a `TableSummary`.
bool adds_up(const auto& table, std::uint64_t histories) {
    return table.empty <= histories && table.unnamed <= histories - table.empty &&
           histories - table.empty - table.unnamed <= table.records;
}

bool fits_block(const auto& table, const Layout& layout, std::uint64_t payload_bytes) {
    const std::uint64_t raw_bytes = layout.compressed ? largest_payload : payload_bytes;
    return table.records <=
               std::min<std::uint64_t>(raw_bytes, limits::history_bytes) / layout.record_bytes &&
           table.empty <= (layout.keyed ? most_empty_ids : 0);
}

}  // namespace

bool IdCover::may_hold(const Range& ids) const {
    const std::uint64_t from = std::max(min, ids.first);
    const std::uint64_t to = std::min(max, ids.last);
    if (from > to) {
        return false;
    }
    const std::uint64_t residue = from % stride;
    if (residue > residue_max) {
        return to - from >= stride - residue + residue_min;
    }
    return residue >= residue_min || to - from >= residue_min - residue;
}

void IdCover::add(const IdCover& other) {
    if (empty() || other.empty()) {
        *this = empty() ? other : *this;
        return;
    }
    // One ID fits any stride, as 0 does in a gcd.
    const std::uint64_t common =
        std::gcd(min == max ? 0 : stride, other.min == other.max ? 0 : other.stride);
    const std::uint64_t gap = std::max(min, other.min) - std::min(min, other.min);
    const std::uint64_t divisor = std::max<std::uint64_t>(common != 0 ? common : gap, 1);
    const Range ours = residues(*this, divisor);
    const Range theirs = residues(other, divisor);
    *this = {std::min(min, other.min), std::max(max, other.max), divisor,
             std::min(ours.first, theirs.first), std::max(ours.last, theirs.last)};
}

void Summary::add(const Summary& next) {
    require(last < next.first, "its entries are out of order");
    add_count(blocks, next.blocks);
    add_count(records, next.records);
    add_count(histories, next.histories);
    empty += next.empty;
    unnamed += next.unnamed;
    batch_min = std::min(batch_min, next.batch_min);
    batch_max = std::max(batch_max, next.batch_max);
    last = next.last;
    ids.add(next.ids);
    regular = false;
    widen(extremes, next.extremes);
    for (std::size_t i = 0; i < others.size(); ++i) {
        add_count(others[i].records, next.others[i].records);
        others[i].empty += next.others[i].empty;
        others[i].unnamed += next.others[i].unnamed;
        widen(others[i].extremes, next.others[i].extremes);
    }
}

Summary Summary::of_table(std::size_t place) const {
    TableSummary own =
        place == 0 ? TableSummary{records, empty, unnamed, extremes} : others[place - 1];
    return {blocks,    own.records, histories, own.empty, own.unnamed, batch_min,
            batch_max, first,       last,      ids,       regular,     std::move(own.extremes),
            place};
}

std::uint64_t Summary::record_bytes(const Layout& layout) const {
    std::uint64_t bytes = records * layout.table(table).record_bytes;
    for (std::size_t i = 0; i < others.size(); ++i) {
        bytes += others[i].records * layout.others[i].record_bytes;
    }
    return bytes;
}

Summary summarize(std::span<const Entry> entries) {
    Summary all = entries.front().summary;
    for (const Entry& entry : entries.subspan(1)) {
        all.add(entry.summary);
    }
    return all;
}

std::size_t summary_bytes(const Layout& layout) {
    std::size_t bytes = 136 + 16 * layout.bounded.size();
    for (const Layout& other : layout.others) {
        bytes += 24 + 16 * other.bounded.size();
    }
    return bytes;
}

void encode(Encoder& out, const Summary& summary, const Layout& layout) {
    const IdCover& ids = summary.ids;
    out.u64(summary.blocks).u64(summary.records).u64(summary.histories);
    out.u64(summary.empty).u64(summary.unnamed).u64(summary.batch_min).u64(summary.batch_max);
    out.u64(summary.first.writer).u64(summary.first.sequence);
    out.u64(summary.last.writer).u64(summary.last.sequence);
    out.u64(ids.min).u64(ids.max).u64(ids.stride).u64(ids.residue_min).u64(ids.residue_max);
    out.u64(summary.regular ? 1 : 0);
    encode_extremes(out, summary.extremes, layout);
    for (std::size_t i = 0; i < layout.others.size(); ++i) {
        const TableSummary& table = summary.others[i];
        out.u64(table.records).u64(table.empty).u64(table.unnamed);
        encode_extremes(out, table.extremes, layout.others[i]);
    }
}

Summary decode_summary(Decoder& in, const Layout& layout) {
    Summary summary{.blocks = in.u64(),
                    .records = in.u64(),
                    .histories = in.u64(),
                    .empty = in.u64(),
                    .unnamed = in.u64(),
                    .batch_min = in.u64(),
                    .batch_max = in.u64(),
                    .first = {in.u64(), in.u64()},
                    .last = {in.u64(), in.u64()},
                    .ids = {in.u64(), in.u64(), in.u64(), in.u64(), in.u64()},
                    .regular = (in.u64() & 1) != 0};
    summary.extremes = decode_extremes(in, layout);
    for (const Layout& other : layout.others) {
        summary.others.push_back({in.u64(), in.u64(), in.u64(), decode_extremes(in, other)});
        const TableSummary& table = summary.others.back();
        require(adds_up(table, summary.histories) &&
                    (!layout.keyed || table.unnamed == summary.unnamed),
                "its summary contradicts itself");
    }
    const IdCover& ids = summary.ids;
    require(summary.blocks != 0 && adds_up(summary, summary.histories) &&
                summary.batch_min <= summary.batch_max && summary.first.sequence != 0 &&
                !(summary.last < summary.first) && ids.residue_min <= ids.residue_max &&
                ids.residue_max < ids.stride,
            "its summary contradicts itself");
    return summary;
}

std::size_t entry_bytes(const Layout& layout) {
    return 24 + summary_bytes(layout);
}

void encode_without_list(Encoder& out, const Entry& entry, const Layout& layout) {
    out.u64(static_cast<std::uint64_t>(entry.is_block ? Kind::block : Kind::index));
    out.u64(entry.offset).u64(entry.bytes);
    encode(out, entry.summary, layout);
}

Entry decode_entry_without_list(Decoder& in, const Layout& layout) {
    const std::uint64_t kind = in.u64();
    Entry entry{kind == static_cast<std::uint64_t>(Kind::block), in.u64(), in.u64()};
    entry.summary = decode_summary(in, layout);
    if (entry.is_block) {
        check_block(entry, layout);
    } else {
        require(kind == static_cast<std::uint64_t>(Kind::index) && entry.bytes <= largest_index,
                "an entry has an impossible kind or size");
    }
    return entry;
}

void encode(Encoder& out, const Entry& entry, const Layout& layout) {
    encode_without_list(out, entry, layout);
    out.varint(entry.id_list.bytes().size()).raw(entry.id_list.bytes());
}

Entry decode_entry(Decoder& in, const Layout& layout) {
    Entry entry = decode_entry_without_list(in, layout);
    entry.id_list = IdList(in.raw(in.varint()));
    return entry;
}

void check_block(const Entry& entry, const Layout& layout) {
    const Summary& summary = entry.summary;
    const IdCover& ids = summary.ids;
    const std::uint64_t named = layout.keyed ? summary.histories - summary.unnamed : 0;
    bool fits = entry.bytes <= largest_payload && fits_block(summary, layout, entry.bytes);
    for (std::size_t i = 0; i < summary.others.size(); ++i) {
        fits = fits && fits_block(summary.others[i], layout.others[i], entry.bytes);
    }
    require(fits, "it declares sizes past the limits");
    require(summary.blocks == 1 && summary.first == summary.last &&
                summary.batch_min == summary.batch_max && ids.empty() == (named == 0) &&
                (!summary.regular || (named != 0 && (ids.max - ids.min) % ids.stride == 0 &&
                                      (ids.max - ids.min) / ids.stride == named - 1)),
            "its summary is not that of one block");
}

}  // namespace hlog::format

#include "write/table_sealer.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "model/id_set.hpp"

namespace hlog::write {

TableSealer::TableSealer(const Layout& layout, std::span<const Rounder> rounders,
                         Compression compression)
    : layout_(layout), rounders_(rounders) {
    for (std::size_t table = 0; table < layout.log_tables; ++table) {
        encoders_.emplace_back(layout.table(table), compression);
    }
}

void TableSealer::sort(TableBuffer& listed) {
    const auto [min, max] = std::ranges::minmax(listed.ids);
    const auto order =
        sorter_.order({std::as_bytes(std::span(listed.ids)), sizeof(std::uint64_t), 0, min, max});
    for (std::size_t table = 0; table < listed.tables.size(); ++table) {
        TableBuffer::Rows& rows = listed.tables[table];
        starts_.assign(1, 0);
        for (const std::uint32_t length : rows.lengths) {
            starts_.push_back(starts_.back() + length * layout_.table(table).record_bytes);
        }
        spare_.reserve(0, rows.bytes);
        spare_.lengths.clear();
        std::byte* to = spare_.begin();
        for (const std::uint32_t history : order) {
            to =
                std::copy(rows.begin() + starts_[history], rows.begin() + starts_[history + 1], to);
            spare_.lengths.push_back(rows.lengths[history]);
        }
        // Swapping the storage instead would in time make every table's as large as the largest.
        std::copy(spare_.begin(), to, rows.begin());
        std::swap(rows.lengths, spare_.lengths);
    }
    sorted_ids_.clear();
    for (const std::uint32_t history : order) {
        sorted_ids_.push_back(listed.ids[history]);
    }
    std::swap(listed.ids, sorted_ids_);
}

void TableSealer::summarize_ids(std::span<const std::uint64_t> ids, format::Summary& summary) {
    std::vector<IdRun>& runs = sections_.ids;
    for (const std::uint64_t id : ids) {
        push_id(runs, id);
    }
    std::uint64_t stride = 0;
    for (auto run = runs.begin(); run != runs.end() && stride != 1; ++run) {
        stride = std::gcd(std::gcd(stride, run->first - ids.front()), run->stride);
    }
    summary.regular = runs.size() == 1 && (stride != 0 || ids.size() == 1);
    stride = std::max<std::uint64_t>(stride, 1);
    summary.ids = {ids.front(), ids.back(), stride, ids.front() % stride, ids.front() % stride};
}

format::Section TableSealer::seal_table(std::size_t table, TableBuffer::Rows& rows,
                                        format::Summary& summary) {
    const Layout& layout = layout_.table(table);
    Bytes& trailer = encoded_.bytes;
    trailer.clear();
    format::encode_lengths(encoded_, rows.lengths);
    rows.reserve(0, trailer.size());
    const std::span records(rows.begin(), rows.bytes);
    rounders_[table](records);

    const auto without_rows = static_cast<std::uint64_t>(std::ranges::count(rows.lengths, 0U));
    const std::uint64_t unlisted = summary.histories - sections_.listed;
    summary.others.push_back(
        {.records = rows.bytes / layout.record_bytes,
         .empty = layout.keyed ? without_rows : 0,
         .unnamed = unlisted + (layout.keyed ? 0 : without_rows),
         .extremes = find_extremes(layout, records, Instructions::avx512, KeyOrder::ascending)});
    format::swap_if_big_endian(records, layout);
    const codec::Payload stored = encoders_[table].encode(
        {records.data(), std::copy(trailer.begin(), trailer.end(), records.data() + rows.bytes)},
        summary.others.back().records);
    return {stored.codec, stored.bytes};
}

// The payload is built around the largest section, if that is still in its buffer, to save its
// copy.
std::byte* TableSealer::place_payload(BlockBuffer& block, std::size_t before, std::size_t after) {
    const auto size_of = [](const format::Section& section) { return section.bytes.size(); };
    std::vector<format::Section>& sections = sections_.tables;
    const auto largest = std::ranges::max_element(sections, {}, size_of);
    for (auto section = sections.begin(); section != sections.end(); ++section) {
        (section < largest ? before : after) += size_of(*section);
    }
    if (largest->codec != format::Codec::raw) {
        block.reserve(before + after);
        return block.next;
    }
    TableBuffer::Rows& rows = block.listed.tables[largest - sections.begin()];
    rows.bytes = size_of(*largest);  // With the lengths.
    rows.reserve(block.header_bytes_ + before, after - rows.bytes);
    largest->bytes = {rows.begin(), rows.bytes};
    return rows.begin() - before;
}

SealedBlock TableSealer::seal(BlockBuffer& block) {
    TableBuffer& listed = block.listed;
    listed.reserve({}, layout_);
    sections_.listed = listed.ids.size();
    sections_.tables.clear();
    sections_.ids.clear();
    format::Summary summary{.blocks = 1, .histories = sections_.listed + block.unnamed_};
    if (layout_.keyed && !listed.ids.empty()) {
        if (!std::ranges::is_sorted(listed.ids)) {
            sort(listed);
        }
        summarize_ids(listed.ids, summary);
    }
    for (std::size_t table = 0; table < layout_.log_tables; ++table) {
        sections_.tables.push_back(seal_table(table, listed.tables[table], summary));
    }
    format::TableSummary& first = summary.others.front();
    summary.records = first.records;
    summary.empty = first.empty;
    summary.unnamed = first.unnamed;
    summary.extremes = std::move(first.extremes);
    summary.others.erase(summary.others.begin());

    Bytes& ends = encoded_.bytes;  // The directory, and then the IDs.
    ends.clear();
    format::encode_directory(encoded_, sections_);
    const std::ptrdiff_t directory_bytes = std::ssize(ends);
    format::encode_id_runs(encoded_, sections_.ids);
    std::byte* const begin = place_payload(block, directory_bytes, ends.size() - directory_bytes);
    std::byte* end = std::copy_n(ends.begin(), directory_bytes, begin);
    for (const format::Section& section : sections_.tables) {
        const std::span bytes = section.bytes;
        end = bytes.data() == end ? end + bytes.size() : std::copy(bytes.begin(), bytes.end(), end);
    }
    end = std::copy(ends.begin() + directory_bytes, ends.end(), end);

    SealedBlock sealed{std::move(summary), {begin, end}};
    if (!sections_.ids.empty() && !sealed.summary.regular) {
        sealed.id_list = format::IdList::of({}, sections_.ids, layout_,
                                            format::IdList::budget_for(sealed.payload.size()));
    }
    return sealed;
}

}  // namespace hlog::write

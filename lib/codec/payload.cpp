#include "codec/payload.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "codec/values.hpp"
#include "model/per_thread.hpp"

namespace hlog::codec {
namespace {

using format::Codec;

// What a payload may stand for. It keeps a forged block from asking for much memory.
std::uint64_t free_expansion(const Layout& layout) {
    return (16 << 20) / layout.log_tables;
}
constexpr std::uint64_t most_ratio = 64;

constexpr std::size_t trailer_size_bytes = 8;

// Below this average, a chunk has too few values to pay for its own tables.
constexpr std::size_t least_chunk_bytes = 128;

// A thread keeps its working memory from block to block, unless a large one made it grow.
constexpr std::size_t largest_kept_block = 8 << 20;

struct PayloadDecoder {
    void columns(format::Decoder& in, std::size_t rows, const Layout& layout, WantedBytes wanted,
                 std::byte* records) {
        std::vector<ChunkPlace> places = chunk_places(layout);
        std::vector<ByteView> chunks;
        format::Decoder sizes(in.raw(places.size() * size_prefix_bytes));
        for (const ChunkPlace place : places) {
            const ByteView chunk = in.raw(sizes.u32());
            const WantedBytes mine =
                wanted.empty() ? wanted : wanted.subspan(place.offset, place.bytes());
            if (mine.empty() || std::find(mine.begin(), mine.end(), 1) != mine.end()) {
                places[chunks.size()] = place;
                chunks.push_back(chunk);
            }
        }
        places.resize(chunks.size());
        values.reset(places, rows);
        for (std::size_t i = 0; i < chunks.size(); ++i) {
            decode_values(chunks[i], rows * places[i].values, places[i].width, streams, scratch,
                          values[i]);
        }
        values.put_into(records, layout.record_bytes);
    }

    StreamDecoder streams;
    Scratch scratch;
    Columns values;
};

}  // namespace

struct PayloadEncoder::State {
    /// Makes `buffer` hold `bytes` with room for a frame around them, and starts the payload.
    std::byte* start(Buffer& buffer, std::size_t bytes, std::size_t trailer_bytes) const {
        const std::size_t header_bytes = format::block_header_bytes(layout);
        buffer.reserve(format::round_up(header_bytes + bytes + 2 * format::page_bytes, 64 << 10));
        format::store_u64(buffer.data() + header_bytes, trailer_bytes);
        return buffer.data() + header_bytes;
    }

    Payload by_rows(ByteView raw, std::size_t rows, Effort effort) {
        std::byte* const begin =
            start(out_rows, raw.size(), raw.size() - rows * layout.record_bytes);
        return {Codec::rows, {begin, streams.put(raw, effort, begin + trailer_size_bytes)}};
    }

    Payload by_columns(ByteView raw, std::size_t rows) {
        const ByteView trailer = raw.subspan(rows * layout.record_bytes);
        const std::size_t widest =
            std::max_element(places.begin(), places.end(), [](auto& a, auto& b) {
                return a.bytes() < b.bytes();
            })->bytes();
        std::byte* const begin =
            start(out_columns, raw.size() + 16 * places.size() + most_encoded_bytes(rows * widest),
                  trailer.size());
        std::byte* const sizes = begin + trailer_size_bytes;
        std::byte* end = sizes + places.size() * size_prefix_bytes;
        habits.resize(places.size());
        values.reset(places, rows);
        values.take_from(raw.data(), layout.record_bytes);
        for (std::size_t i = 0; i < places.size(); ++i) {
            std::byte* const chunk = end;
            end = encode_values(values[i], rows * places[i].values, places[i],
                                thorough ? nullptr : &habits[i], streams, scratch, chunk);
            store_size(sizes + i * size_prefix_bytes, end - chunk);
        }
        return {Codec::columns,
                {begin, thorough ? streams.put_shortest(trailer, end)
                                 : streams.put(trailer, trailer_habit, end)}};
    }

    Payload smallest(ByteView raw, std::size_t rows) {
        if (rows * layout.record_bytes < least_chunk_bytes * places.size()) {
            return by_rows(raw, rows, thorough ? Effort::best : Effort::matches);
        }
        const Payload columns = by_columns(raw, rows);
        // A long search through the rows takes most of the time, so a quick one must come close.
        const std::size_t close = columns.bytes.size() + columns.bytes.size() / 8;
        if (!thorough || by_rows(raw, rows, Effort::matches).bytes.size() > close) {
            return columns;
        }
        // Rows must be clearly smaller, since a query cannot pass over their columns.
        const Payload whole = by_rows(raw, rows, Effort::best);
        return whole.bytes.size() < columns.bytes.size() - columns.bytes.size() / 64 ? whole
                                                                                     : columns;
    }

    const Layout& layout;
    bool thorough;
    std::vector<ChunkPlace> places = chunk_places(layout);
    std::vector<Habits> habits{};
    Habit trailer_habit{};
    StreamEncoder streams{};
    Scratch scratch{};
    Columns values{};
    Buffer out_columns{};
    Buffer out_rows{};
    std::size_t largest_block = 0;
};

PayloadEncoder::PayloadEncoder(const Layout& layout, Compression compression)
    : state_(compression == Compression::none
                 ? nullptr
                 : new State{layout, compression == Compression::small}) {}

PayloadEncoder::~PayloadEncoder() = default;

Payload PayloadEncoder::encode(std::span<std::byte> raw, std::size_t rows) {
    if (!state_ || raw.empty()) {
        return {Codec::raw, raw};
    }
    if (state_->largest_block > std::max(largest_kept_block, 4 * raw.size())) {
        state_.reset(new State{state_->layout, state_->thorough});
    }
    state_->largest_block = std::max(state_->largest_block, raw.size());
    Payload stored = state_->smallest(raw, rows);
    const std::size_t size = stored.bytes.size();
    const std::size_t least =
        (raw.size() - std::min<std::uint64_t>(raw.size(), free_expansion(state_->layout))) /
            most_ratio +
        1;
    if (size < least) {
        stored.bytes = {stored.bytes.data(), least};
        std::fill(stored.bytes.begin() + static_cast<std::ptrdiff_t>(size), stored.bytes.end(),
                  std::byte{0});
    }
    return stored.bytes.size() < raw.size() ? stored : Payload{Codec::raw, raw};
}

std::uint64_t decoded_bytes(format::ByteView payload, std::uint64_t rows, const Layout& layout) {
    const std::uint64_t trailer = format::Decoder(payload).u64();
    const std::uint64_t most =
        std::min(free_expansion(layout) + most_ratio * payload.size(), format::largest_payload);
    format::require(trailer <= most && rows * layout.record_bytes <= most - trailer,
                    "it declares sizes past the limits");
    return rows * layout.record_bytes + trailer;
}

void decode_payload(const Payload& payload, std::size_t rows, const Layout& layout,
                    WantedBytes wanted, std::span<std::byte> raw) {
    auto* const kept = raw.size() > largest_kept_block ? nullptr : per_thread<PayloadDecoder>();
    std::optional<PayloadDecoder> own;
    PayloadDecoder& decoder = kept != nullptr ? *kept : own.emplace();
    format::Decoder in(payload.bytes);
    in.raw(trailer_size_bytes);
    if (payload.codec == Codec::columns) {
        decoder.columns(in, rows, layout, wanted, raw.data());
        raw = raw.subspan(rows * layout.record_bytes);
    }
    decoder.streams.take_into(in, raw);
}

void add_chunk_sizes(const Payload& payload, std::uint64_t rows, const Layout& layout,
                     std::span<std::uint64_t> sizes) {
    const std::uint64_t raw_bytes = payload.codec == Codec::raw
                                        ? payload.bytes.size()
                                        : decoded_bytes(payload.bytes, rows, layout);
    format::Decoder in(payload.bytes);
    in.raw(payload.codec == Codec::columns ? trailer_size_bytes : 0);
    auto size = sizes.begin();
    for (const ChunkPlace& place : chunk_places(layout)) {
        *size++ += payload.codec == Codec::columns ? in.u32()
                                                   : rows * place.bytes() * payload.bytes.size() /
                                                         std::max<std::uint64_t>(raw_bytes, 1);
    }
}

}  // namespace hlog::codec

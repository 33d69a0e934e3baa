// A tally as bytes, for another process.

#include <bit>
#include <cmath>
#include <utility>

#include <hlog/limits.hpp>

#include "analysis/tally/sums.hpp"
#include "format/bytes.hpp"
#include "model/message.hpp"

namespace hlog {
namespace analysis {
namespace {

constexpr std::string_view bytes_mark = "hlog tally 1";

/// One function names the parts of a tally for both of these.
struct PartWriter {
    format::Encoder out;

    void operator()(const std::string& text) { out.string(text); }
    void operator()(double number) { out.u64(std::bit_cast<std::uint64_t>(number)); }
    void operator()(std::uint64_t number) { out.varint(number); }

    /// In two doubles and an exponent, since machines differ in it.
    void operator()(Real number) {
        int exponent = 0;
        const Real fraction = std::frexp(number, &exponent);
        const auto high = static_cast<double>(fraction);
        (*this)(high);
        (*this)(std::isfinite(high) ? static_cast<double>(fraction - high) : 0);
        out.u32(static_cast<std::uint32_t>(exponent));
    }

    template <class Key, class T>
    void operator()(const std::map<Key, T>& map) {
        out.varint(map.size());
        for (const auto& [key, value] : map) {
            (*this)(key);
            (*this)(value);
        }
    }

    template <class T>
    void small(T value) {
        out.varint(static_cast<std::uint64_t>(value));
    }

    template <class T>
    bool has(const std::optional<T>& value) {
        small(value.has_value());
        return value.has_value();
    }

    template <class T>
    void size(const std::vector<T>& items) {
        out.varint(items.size());
    }
};

struct PartReader {
    format::Decoder in;

    void operator()(std::string& text) { text = in.text(); }
    void operator()(double& number) { number = std::bit_cast<double>(in.u64()); }
    void operator()(std::uint64_t& number) { number = in.varint(); }

    void operator()(Real& number) {
        const Real high = std::bit_cast<double>(in.u64());
        const Real fraction = high + std::bit_cast<double>(in.u64());
        number = std::ldexp(fraction, static_cast<int>(in.u32()));
    }

    template <class Key, class T>
    void operator()(std::map<Key, T>& map) {
        for (std::uint64_t left = in.varint(); left > 0; --left) {
            Key key{};
            (*this)(key);
            (*this)(map[key]);
        }
    }

    template <class T>
    void small(T& value) {
        value = static_cast<T>(in.varint());
    }

    template <class T>
    bool has(std::optional<T>& value) {
        value = in.varint() != 0 ? std::optional(T{}) : std::nullopt;
        return value.has_value();
    }

    template <class T>
    void size(std::vector<T>& items) {
        const std::uint64_t count = in.varint();
        format::require(count <= in.rest().size(), "it is cut off");
        items.resize(count);
    }
};

template <class Part, class Sums>
void for_each_part(Part& part, Sums& sums) {
    part.size(sums.axes);
    for (auto& axis : sums.axes) {
        part(axis.expression);
        part.small(axis.binning.logarithmic);
        part.size(axis.binning.edges);
        for (auto& edge : axis.binning.edges) {
            part(edge);
        }
    }
    for (auto* text : {&sums.weight, &sums.where, &sums.table}) {
        part(*text);
    }
    part.small(sums.errors);
    part.small(sums.counts_histories);
    part.small(sums.grouping_known);
    part(sums.records);
    for (auto* number : {&sums.histories, &sums.batch_with_repeats}) {
        if (part.has(*number)) {
            part(**number);
        }
    }
    part.size(sums.slots);
    for (auto& slot : sums.slots) {
        part(slot.records);
        if (slot.records != 0) {
            part(slot.scored);
            part(slot.sum);
            part(slot.squares);
        }
    }
    part(sums.units);
    part(sums.histories_by_batch);
    part.size(sums.batch_sums);
    for (auto& sum : sums.batch_sums) {
        part(sum.slot);
        part(sum.batch);
        part(sum.sum);
    }
}

}  // namespace
}  // namespace analysis

std::vector<std::byte> BinnedTally::to_bytes() const {
    analysis::PartWriter writer;
    writer.out.string(analysis::bytes_mark);
    for_each_part(writer, std::as_const(*sums_));
    return std::move(writer.out.bytes);
}

BinnedTally BinnedTally::from_bytes(std::span<const std::byte> bytes) {
    auto sums = std::make_shared<analysis::TallySums>();
    with_context("these bytes are not a tally", [&] {
        analysis::PartReader reader{format::Decoder(bytes)};
        format::require(reader.in.text() == analysis::bytes_mark, "they start with something else");
        for_each_part(reader, *sums);
        format::require(reader.in.rest().empty() && sums->axes.size() <= limits::axes &&
                            sums->slots.size() == analysis::Slots(sums->axes).count,
                        "their sizes do not add up");
    });
    return BinnedTally(std::move(sums));
}

}  // namespace hlog

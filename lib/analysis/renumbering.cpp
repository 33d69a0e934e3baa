#include "analysis/renumbering.hpp"

#include <cstring>
#include <optional>
#include <utility>

#include "analysis/provenance.hpp"
#include "model/element.hpp"

namespace hlog::analysis {

Renumbering::Renumbering(Schema schema, std::span<const IdExtent> inputs)
    : schema_(std::move(schema)) {
    const std::uint64_t most = is_signed(schema_.key()->type) ? INT64_MAX : UINT64_MAX;
    std::optional<std::uint64_t> last;
    for (const IdExtent& input : inputs) {
        const std::optional<Range>& ids = input.range;
        if (ids && last && (*last >= most || ids->last - ids->first >= most - *last)) {
            shifts_.clear();
            return;
        }
        shifts_.push_back(ids && last ? *last + 1 - ids->first : 0);
        last = ids ? ids->last + shifts_.back() : last;
    }
}

Chunk Renumbering::operator()(Chunk chunk, std::size_t input) {
    const std::size_t record_bytes = schema_.record_bytes();
    const std::size_t key_offset = schema_.key()->offset;
    records_.assign(chunk.data.begin(), chunk.data.end());
    std::byte* record = records_.data();
    chunk.for_each_history([&](std::span<const std::byte> history) {
        const std::uint64_t id =
            counts() ? next_++ : load<std::uint64_t>(record + key_offset) + shift(input);
        for (const std::byte* end = record + history.size(); record < end; record += record_bytes) {
            std::memcpy(record + key_offset, &id, sizeof id);
        }
    });
    empty_.assign(chunk.empty.begin(), chunk.empty.end());
    for (IdRun& run : empty_) {
        run = counts() ? IdRun{std::exchange(next_, next_ + run.count), 1, run.count}
                       : IdRun{run.first + shift(input), run.stride, run.count};
    }
    chunk.data = records_;
    chunk.empty = empty_;
    return chunk;
}

void Renumbering::record_in(Attributes& attributes) const {
    attributes.erase(origin_attribute);  // The IDs no longer tell its parts apart.
    attributes[renumbered_attribute] = counts() ? "counted" : "shifted";
    for (std::size_t input = 0; input < shifts_.size(); ++input) {
        attributes[source_attribute(input, "id_shift")] = static_cast<std::int64_t>(shift(input));
    }
}

}  // namespace hlog::analysis

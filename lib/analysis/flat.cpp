#include <hlog/flat.hpp>

#include <algorithm>
#include <cstring>

#include "analysis/projection.hpp"
#include "analysis/units.hpp"
#include "model/message.hpp"

namespace hlog {

struct FlatView::Stream {
    Reader reader;
    FlatOptions options;
    analysis::Projection projection;
    Type type = Type::uint8;
    std::size_t element_bytes = 1;
    std::uint64_t bytes = 0;
};

/// Reads a range of the stream's bytes from front to back, through one scan.
class FlatView::Cursor {
public:
    Cursor(std::shared_ptr<const Stream> stream, std::uint64_t first, std::uint64_t end)
        : stream_(std::move(stream)),
          lead_in_(first % stream_->projection.record_bytes()),
          scan_(scan_rows(*stream_, first, end)) {}

    void fill(std::span<std::byte> out) {
        while (!out.empty()) {
            if (rest_.empty()) {
                refill();
            }
            const std::size_t bytes = std::min(out.size(), rest_.size());
            std::memcpy(out.data(), rest_.data(), bytes);
            out = out.subspan(bytes);
            rest_ = rest_.subspan(bytes);
        }
    }

private:
    static Scan scan_rows(const Stream& stream, std::uint64_t first, std::uint64_t end) {
        const std::size_t row_bytes = stream.projection.record_bytes();
        const std::uint64_t first_row = first / row_bytes;
        return stream.reader.scan({.order = stream.options.order,
                                   .skip = first_row,
                                   .limit = (end + row_bytes - 1) / row_bytes - first_row,
                                   .memory_bytes = stream.options.memory_bytes});
    }

    void refill() {
        const Chunk* chunk = scan_.next();
        while (chunk != nullptr && chunk->records == 0) {
            chunk = scan_.next();
        }
        // A block that the reader skipped would shift all that follows it.
        for (const Damage& damage : stream_->reader.damage()) {
            if (damage.loses_data) {
                raise(ErrorCode::damaged,
                      damage.message + "; a flat view needs a salvaged copy of the log");
            }
        }
        if (chunk == nullptr) {
            raise(ErrorCode::damaged,
                  stream_->reader.path() + " has fewer records than when the view was made");
        }
        rest_ = stream_->projection(chunk->data, scratch_).subspan(std::exchange(lead_in_, 0));
    }

    std::shared_ptr<const Stream> stream_;
    std::size_t lead_in_;  ///< The bytes of the first record that come before the range.
    Scan scan_;
    std::vector<std::byte> scratch_;
    std::span<const std::byte> rest_;
};

struct Pieces::State {
    FlatView::Cursor cursor;
    std::size_t piece_bytes;
    std::size_t element_bytes;
    std::uint64_t at;  ///< In bytes, as is `end`.
    std::uint64_t end;
    std::vector<std::byte> buffer{};
    Piece piece{};
};

Pieces::Pieces(std::unique_ptr<State> state) : state_(std::move(state)) {}
Pieces::Pieces(Pieces&& other) noexcept = default;
Pieces& Pieces::operator=(Pieces&& other) noexcept = default;
Pieces::~Pieces() = default;

const Piece* Pieces::next() {
    State& state = *state_;
    if (state.at == state.end) {
        return nullptr;
    }
    state.buffer.resize(std::min<std::uint64_t>(state.piece_bytes, state.end - state.at));
    state.cursor.fill(state.buffer);
    state.piece = {state.at / state.piece_bytes, state.at / state.element_bytes, state.buffer};
    state.at += state.buffer.size();
    return &state.piece;
}

FlatView::FlatView(const Reader& reader, const FlatOptions& options) {
    if (options.order == Order::batch) {
        raise(ErrorCode::invalid_argument, "a flat view is in stored order or in key order");
    }
    const std::span<const std::string> names(&options.field, options.field.empty() ? 0 : 1);
    Stream stream{reader, options, analysis::Projection(reader.schema(), names)};
    if (options.field.empty() && !options.unit.empty()) {
        raise(ErrorCode::invalid_argument,
              "a flat view of whole records has no unit; name a field");
    }
    if (!options.field.empty()) {
        analysis::require_column_units(reader, options.field, options.unit);
        const auto stretches = analysis::stretches_of(reader.schema(), options.field);
        stream.type = stretches.front().field->type;
        stream.element_bytes = stretches.front().field->size;
        for (const analysis::Stretch& stretch : stretches) {
            if (stretch.field->type != stream.type || stretch.field->size != stream.element_bytes) {
                raise(ErrorCode::invalid_argument,
                      reader.path() + ": the members of '" + options.field +
                          "' differ in type; make a flat view of one of them");
            }
        }
    }
    stream.bytes = reader.count().records * stream.projection.record_bytes();
    stream_ = std::make_shared<const Stream>(std::move(stream));
}

std::uint64_t FlatView::size() const {
    return stream_->bytes / element_bytes();
}

Type FlatView::element_type() const {
    return stream_->type;
}

std::size_t FlatView::element_bytes() const {
    return stream_->element_bytes;
}

std::size_t FlatView::elements_per_record() const {
    return stream_->projection.record_bytes() / element_bytes();
}

std::uint64_t FlatView::read(std::uint64_t position, std::span<std::byte> out) const {
    const std::uint64_t first = std::min(position, size());
    const std::uint64_t count =
        std::min<std::uint64_t>(out.size() / element_bytes(), size() - first);
    Cursor(stream_, first * element_bytes(), (first + count) * element_bytes())
        .fill(out.first(count * element_bytes()));
    return count;
}

Pieces FlatView::pieces(std::size_t piece_bytes, Share share) const {
    if (piece_bytes == 0 || piece_bytes % element_bytes() != 0) {
        raise(ErrorCode::invalid_argument,
              "a piece of " + std::to_string(piece_bytes) +
                  " bytes does not hold one or more whole elements of " +
                  std::to_string(element_bytes()));
    }
    if (share.index >= share.count) {
        raise(ErrorCode::invalid_argument, "there is no share " + std::to_string(share.index) +
                                               " of " + std::to_string(share.count));
    }
    const std::uint64_t bytes = stream_->bytes;
    const std::uint64_t total = bytes / piece_bytes + (bytes % piece_bytes == 0 ? 0 : 1);
    const auto start_of = [&](std::uint64_t index) {
        const std::uint64_t piece =
            total / share.count * index + std::min(index, total % share.count);
        return piece == total ? bytes : piece * piece_bytes;
    };
    const std::uint64_t first = start_of(share.index);
    const std::uint64_t end = start_of(share.index + 1);
    return Pieces(std::make_unique<Pieces::State>(
        Pieces::State{Cursor(stream_, first, end), piece_bytes, element_bytes(), first, end}));
}

std::vector<Range> FlatView::locate(std::uint64_t batch, std::uint64_t id) const {
    std::vector<Range> ranges = stream_->reader.locate(batch, id, stream_->options.order);
    for (Range& rows : ranges) {
        rows = {rows.first * elements_per_record(), (rows.last + 1) * elements_per_record() - 1};
    }
    return ranges;
}

}  // namespace hlog

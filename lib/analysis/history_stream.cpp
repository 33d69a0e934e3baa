#include "analysis/history_stream.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "analysis/tally/scores.hpp"
#include "io/scratch.hpp"
#include "write/open.hpp"

namespace hlog::analysis {

namespace {

constexpr std::size_t number_bytes = sizeof(std::uint64_t);
constexpr std::size_t largest_piece = 4096;

/// For a log that is written on after it has lost its name.
class NamelessBackend final : public write::Backend {
    void check_not_deleted(const io::File& /*file*/) override {}
};

}  // namespace

HistoryStream::HistoryStream(const Reader& reader, const Query& query, bool by_record, Task* task)
    : scan_(reader.scan(query)),
      record_bytes_(reader.schema().record_bytes()),
      by_record_(by_record),
      task_(task),
      chunk_(scan_.next()) {
    if (query.order == Order::key) {
        key_offset_ = reader.schema().key()->offset;
    }
    advance();
}

void HistoryStream::advance() {
    while (chunk_ != nullptr && next_byte_ == chunk_->data.size()) {
        task_ != nullptr ? task_->advance(chunk_->records) : Task::poll();
        chunk_ = scan_.next();
        next_byte_ = next_history_ = 0;
    }
    if (chunk_ == nullptr) {
        return;
    }
    const std::size_t length =
        by_record_ || chunk_->lengths.empty() ? 1 : chunk_->lengths[next_history_++];
    head_.records = chunk_->data.subspan(next_byte_, length * record_bytes_);
    head_.place = {.batch = chunk_->batch,
                   .id = key_offset_ ? load<std::uint64_t>(&head_.records[*key_offset_]) : 0,
                   .row = rows_};
    next_byte_ += head_.records.size();
    rows_ += length;
}

Pile::Pile(std::size_t record_bytes)
    : piece_bytes_(std::min(sizeof(Label) + record_bytes, largest_piece)) {}

void Pile::add(std::uint64_t number, const History& history, std::uint64_t group) {
    if (!writer_) {
        // The file loses its name once both ends hold it, so that a kill leaves nothing behind.
        const io::ScratchDirectory directory;
        const std::string path = directory / "unpaired.hlog";
        const Schema schema({{.name = "number", .type = Type::uint64, .key = true},
                             {.name = "piece", .type = Type::text, .size = piece_bytes_}});
        writer_ = write::open(std::make_unique<NamelessBackend>(), path, schema,
                              {.sync_on_close = false});
        reader_.emplace(path);
    }
    const Label label{history.place, history.records.size()};
    const std::size_t count = (sizeof label + label.bytes + piece_bytes_ - 1) / piece_bytes_;
    whole_.assign(count * piece_bytes_, std::byte{});
    std::memcpy(whole_.data(), &label, sizeof label);
    std::memcpy(&whole_[sizeof label], history.records.data(), label.bytes);
    pieces_.resize(count * (number_bytes + piece_bytes_));
    for (std::size_t piece = 0; piece < count; ++piece) {
        std::byte* const record = &pieces_[piece * (number_bytes + piece_bytes_)];
        std::memcpy(record, &number, number_bytes);
        std::memcpy(record + number_bytes, &whole_[piece * piece_bytes_], piece_bytes_);
    }
    writer_->set_batch(group);
    writer_->append(number, pieces_.data(), count);
}

void Pile::sort(std::size_t memory_bytes) {
    if (writer_ && reader_) {
        writer_->close();
        writer_.reset();
        reader_->refresh();
        sorted_.emplace(*reader_, Query{.order = Order::key, .memory_bytes = memory_bytes});
        advance();
    }
}

void Pile::advance() {
    const History* const next = sorted_ ? sorted_->head() : nullptr;
    at_end_ = next == nullptr;
    if (at_end_) {
        sorted_.reset();
        reader_.reset();
        return;
    }
    whole_.clear();
    for (auto rest = next->records; !rest.empty();
         rest = rest.subspan(number_bytes + piece_bytes_)) {
        const auto piece = rest.subspan(number_bytes, piece_bytes_);
        whole_.insert(whole_.end(), piece.begin(), piece.end());
    }
    const auto label = load<Label>(whole_.data());
    head_ = {label.place, std::span(whole_).subspan(sizeof label, label.bytes)};
    number_ = next->place.id;
    sorted_->advance();
}

}  // namespace hlog::analysis

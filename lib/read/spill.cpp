#include "read/spill.hpp"

#include <cstdlib>

#include "format/checksum.hpp"
#include "model/message.hpp"

namespace hlog::read {
namespace {

const char* temporary_directory() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

constexpr const char* subject = "sorting through a temporary file (TMPDIR says where)";

}  // namespace

SpillFile::Place SpillFile::write(const Chunk& chunk, std::uint64_t log_offset) {
    const Place place{end_,
                      chunk.batch,
                      log_offset,
                      log_offset == 0 ? 0 : format::checksum(chunk.data),
                      static_cast<std::uint32_t>(chunk.records),
                      static_cast<std::uint32_t>(chunk.lengths.size())};
    append(std::as_bytes(chunk.lengths));
    if (log_offset == 0) {
        append(chunk.data);
    }
    return place;
}

void SpillFile::read(const Place& place, LoadedChunk& out) const {
    Block& block = out.block;
    const std::size_t bytes = place.records * log_.layout.record_bytes;
    block.storage.reserve(format::pad(bytes));
    block.records = {block.storage.data(), bytes};
    block.trailer.lengths.resize(place.lengths);
    const auto lengths = std::as_writable_bytes(std::span(block.trailer.lengths));
    read_back(place.offset, lengths);
    if (place.log_offset == 0) {
        read_back(place.offset + lengths.size(), block.records);
    } else if (log_.file->read(place.log_offset, block.records) != bytes ||
               format::checksum(block.records) != place.checksum) {
        raise(ErrorCode::damaged, "the records at offset ", place.log_offset,
              " changed while they were being read");
    }
    out.chunk = {place.batch, place.records, block.records, block.trailer.lengths};
}

void SpillFile::append(std::span<const std::byte> bytes) {
    if (bytes.empty()) {
        return;
    }
    concerning(subject, [&] {
        if (!file_) {
            file_.emplace(temporary_directory(), io::PosixFile::Access::scratch);
        }
        file_->write(end_, bytes);
    });
    end_ += bytes.size();
}

void SpillFile::read_back(std::uint64_t offset, std::span<std::byte> out) const {
    concerning(subject, [&] {
        if (!out.empty() && file_->read(offset, out) != out.size()) {
            raise(ErrorCode::io, "the file has shrunk");
        }
    });
}

}  // namespace hlog::read

#include "read/sort/spill.hpp"

#include "format/checksum.hpp"
#include "io/scratch.hpp"
#include "model/message.hpp"
#include "model/task.hpp"

namespace hlog::read {
namespace {

constexpr const char* spill_context = "sorting through a temporary file (TMPDIR says where)";

}  // namespace

SpillFile::Location SpillFile::write(const Chunk& chunk, std::uint64_t log_offset) {
    Task::poll();
    const Location location{end_,
                            chunk.batch,
                            log_offset,
                            log_offset == 0 ? 0 : format::checksum(chunk.data),
                            static_cast<std::uint32_t>(chunk.records),
                            static_cast<std::uint32_t>(chunk.lengths.size())};
    append(std::as_bytes(chunk.lengths));
    if (log_offset == 0) {
        append(chunk.data);
    }
    return location;
}

void SpillFile::read(const Location& location, LoadedChunk& out) const {
    Task::poll();
    Block& block = out.block;
    const std::size_t bytes = location.records * layout_.record_bytes;
    block.storage.reserve(format::pad(bytes));
    block.records = {block.storage.data(), bytes};
    block.trailer.lengths.resize(location.lengths);
    const auto lengths = std::as_writable_bytes(std::span(block.trailer.lengths));
    read_back(location.offset, lengths);
    if (location.log_offset == 0) {
        read_back(location.offset + lengths.size(), block.records);
    } else if (log_.read(location.log_offset, block.records) != bytes ||
               format::checksum(block.records) != location.checksum) {
        raise(ErrorCode::damaged, "the records at offset ", location.log_offset,
              " changed while they were being read");
    }
    out.chunk = {location.batch, location.records, block.records, block.trailer.lengths};
}

void SpillFile::append(std::span<const std::byte> bytes) {
    if (bytes.empty()) {
        return;
    }
    with_context(spill_context, [&] {
        if (!file_) {
            file_.emplace(io::temporary_directory(), io::PosixFile::Access::scratch);
        }
        file_->write(end_, bytes);
    });
    end_ += bytes.size();
}

void SpillFile::read_back(std::uint64_t offset, std::span<std::byte> out) const {
    with_context(spill_context, [&] {
        if (!out.empty() && file_->read(offset, out) != out.size()) {
            raise(ErrorCode::io, "the file has shrunk");
        }
    });
}

}  // namespace hlog::read

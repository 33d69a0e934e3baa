#include "read/spill.hpp"

#include <cstdlib>

#include "model/message.hpp"

namespace hlog::read {
namespace {

const char* temporary_directory() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

constexpr const char* subject = "sorting through a temporary file (TMPDIR says where)";

}  // namespace

SpillFile::SpillFile() : file_(temporary_directory(), io::PosixFile::Access::scratch) {}

SpillFile::Place SpillFile::write(const Chunk& chunk) {
    const Place place{end_, chunk.batch, chunk.records, chunk.data.size(), chunk.lengths.size()};
    concerning(subject, [&] {
        file_.write(end_, chunk.data);
        file_.write(end_ + chunk.data.size(), std::as_bytes(chunk.lengths));
    });
    end_ += chunk.data.size() + chunk.lengths.size_bytes();
    return place;
}

void SpillFile::read(const Place& place, LoadedChunk& out) {
    Block& block = out.block;
    block.storage.reserve(place.data_bytes);
    block.records = {block.storage.data(), place.data_bytes};
    block.trailer.lengths.resize(place.lengths);
    const auto lengths = std::as_writable_bytes(std::span(block.trailer.lengths));
    concerning(subject, [&] {
        if (file_.read(place.offset, block.records) != place.data_bytes ||
            file_.read(place.offset + place.data_bytes, lengths) != lengths.size()) {
            raise(ErrorCode::io, "the file has shrunk");
        }
    });
    out.chunk = {place.batch, place.records, block.records, block.trailer.lengths};
}

}  // namespace hlog::read

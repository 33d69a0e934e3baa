#include "read/open/frames.hpp"

#include <algorithm>

#include "model/message.hpp"
#include "model/task.hpp"

namespace hlog::read {

using format::page_bytes;

Bytes read_bytes(const io::File& file, std::uint64_t offset, std::size_t count) {
    Bytes bytes(count);
    bytes.resize(file.read(offset, bytes));
    return bytes;
}

std::optional<format::FrameHeader> Frames::header_at(std::uint64_t offset) const {
    constexpr std::size_t usual_bytes = 1024;
    if (offset % page_bytes != 0) {
        return std::nullopt;
    }
    Task::poll();
    Bytes bytes = read_bytes(*file_, offset, usual_bytes);
    const auto size = format::declared_frame_header_bytes(bytes);
    if (!size) {
        return std::nullopt;
    }
    if (*size > bytes.size()) {
        bytes = read_bytes(*file_, offset, *size);
    }
    bytes.resize(std::min(*size, bytes.size()));
    return format::decode_frame_header(bytes, id_, offset);
}

format::FrameHeader Frames::expect(std::uint64_t offset, format::Kind kind) const {
    auto header = header_at(offset);
    if (!header || header->kind != kind) {
        raise(ErrorCode::damaged, offset >= file_->size()
                                      ? "it lies past the end of the file"
                                      : "its header is missing or fails its checksum");
    }
    return std::move(*header);
}

void Frames::read_payload(std::uint64_t offset, const format::FrameHeader& header, std::byte* out,
                          bool checksum) const {
    const std::span padded(out, header.frame_bytes() - header.header_bytes());
    format::require(file_->read(offset + header.header_bytes(), padded) == padded.size(),
                    "the file ends inside it");
    format::require(!checksum || format::checksum(padded) == header.payload_checksum,
                    "it fails its checksum");
}

Bytes Frames::payload(std::uint64_t offset, const format::FrameHeader& header) const {
    format::require(offset + header.frame_bytes() <= file_->size(), "the file ends inside it");
    Bytes bytes(header.payload_bytes + page_bytes);
    read_payload(offset, header, bytes.data(), true);
    bytes.resize(header.payload_bytes);
    return bytes;
}

void Frames::scan(std::uint64_t from, std::uint64_t to, const Visit& visit,
                  std::uint64_t extent_bytes) const {
    const std::uint64_t size = file_->size();
    const bool by_extent = extent_bytes != 0 && file_->file_system().is_remote();
    to = std::min(to, size);
    std::uint64_t frame_end = from;
    for (std::uint64_t at = from; at < to;) {
        if (const auto header = header_at(at)) {
            if (header->required &&
                (header->kind < format::Kind::block || header->kind > format::Kind::footer)) {
                raise(ErrorCode::unsupported, "it holds a required frame of the unknown kind ",
                      static_cast<int>(header->kind), "; upgrade hlog");
            }
            visit(at, *header);
            at = frame_end = at + header->frame_bytes();
        } else if (by_extent) {
            Task::poll();
            // Zeros anywhere else may be records. And in the last extent, ranks that close the log
            // write out of order.
            const bool frame_is_due = at == frame_end || at % extent_bytes == 0;
            const std::uint64_t end = format::round_up(at + 1, extent_bytes);
            at = frame_is_due && end < size && is_blank(at)
                     ? end
                     : next_magic(at + page_bytes, std::min(end, to));
        } else {
            at = next_magic(at + page_bytes, to);
        }
    }
}

bool Frames::is_blank(std::uint64_t offset) const {
    constexpr std::size_t longer_than_padding = 64 << 10;
    const Bytes bytes = read_bytes(*file_, offset, longer_than_padding);
    return std::all_of(bytes.begin(), bytes.end(), [](std::byte b) { return b == std::byte{}; });
}

std::uint64_t Frames::next_magic(std::uint64_t from, std::uint64_t to) const {
    Bytes window(32 * page_bytes);
    for (std::uint64_t at = from; at < to; at += window.size()) {
        Task::poll();
        at = file_->next_data(at) / page_bytes * page_bytes;
        if (at >= to) {
            break;
        }
        const std::size_t count = file_->read(
            at, std::span(window).first(std::min<std::uint64_t>(window.size(), to - at)));
        for (std::size_t page = 0; page < count; page += page_bytes) {
            if (format::starts_with(std::span(window).subspan(page, count - page),
                                    format::frame_magic)) {
                return at + page;
            }
        }
    }
    return to;
}

}  // namespace hlog::read

#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <hlog/info.hpp>
#include <hlog/limits.hpp>

#include "codec/payload.hpp"
#include "format/block.hpp"
#include "format/header.hpp"
#include "format/run.hpp"
#include "format/sections.hpp"
#include "model/buffer.hpp"
#include "read/open/frames.hpp"

namespace hlog::read {

/// A block in memory. Loading another reuses its storage.
struct Block {
    std::span<std::byte> records{};  ///< In this machine's byte order.
    format::Trailer trailer{};
    Buffer storage{};
    Buffer compressed{};
    codec::Payload stored{};
    std::span<std::byte> room{};  ///< The caller's memory, used if the block fits.
    codec::WantedBytes wanted{};  ///< Set by the caller too.
    /// Where the file holds `records` byte for byte. 0 once they are filtered or decoded.
    std::uint64_t offset = 0;

    // For a log of several tables, of which the members above hold the entry's.
    format::Summary summary{};  ///< Of all tables.
    format::Sections sections{};
    std::bitset<limits::tables> also{};  ///< Set by the caller: the other tables to decode.
    std::vector<Block> others{};         ///< Those, each at its table's place.
};

using Slots = std::array<std::optional<format::Slot>, 2>;

/// The intact slot with the higher generation.
const std::optional<format::Slot>& current(const Slots& slots);

/// Reads either copy of the header, and notes in `damage` if the other is bad.
format::Header read_header(const io::File& file, std::vector<Damage>& damage);

/// Whether either copy of the header shows `id`: a cheap way to tell that this is the same log.
bool has_file_id(const io::File& file, std::uint64_t header_bytes, const format::FileId& id);

/// Reads single structures of a log. One that is not intact raises `ErrorCode::damaged`, with a
/// message like "it fails its checksum". Thread-safe.
class LogFile {
public:
    LogFile(std::shared_ptr<const io::File> opened, format::Header found);

    /// Unless they say that the log is closed, this calls `forget_stale_pages`.
    [[nodiscard]] Slots slots() const;

    /// A client of NFS or FUSE may keep a page that another host has since written, for as long as
    /// the file's size stays the same. Returns false if the file is local, so that none can be.
    bool forget_stale_pages() const;
    [[nodiscard]] format::RunStart run_start(std::uint64_t offset, std::uint64_t run) const;
    [[nodiscard]] format::Footer footer(std::uint64_t offset, std::uint64_t run) const;

    /// The entries of the index frame that `entry` leads to, checked against it.
    [[nodiscard]] std::vector<format::Entry> node(const format::Entry& entry,
                                                  std::uint64_t run) const;

    /// Loads the block that `entry` leads to, checked against it. The entry may lack its extremes,
    /// and be that of one table.
    void block(const format::Entry& entry, std::uint64_t run, bool checksums, Block& out) const;

    const std::shared_ptr<const io::File> file;
    const format::Header header;
    const Layout layout;
    const Frames frames;

private:
    /// Reads a block's payload: to where the records belong if it starts with them, or else to
    /// `out.compressed`.
    codec::Payload payload(const format::Entry& entry, std::uint64_t run, bool checksums,
                           Block& out) const;

    /// Decodes one table of the block whose payload `read` holds.
    void section(const Block& read, std::size_t table, Block& out) const;

    [[nodiscard]] format::FrameHeader expect(std::uint64_t offset, format::Kind kind,
                                             std::uint64_t run) const;
};

}  // namespace hlog::read

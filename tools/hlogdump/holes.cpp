#include "hlogdump/holes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "hlogdump/sizes.hpp"

namespace hlog::dump {
namespace {

constexpr std::uint64_t least_holes = std::uint64_t{64} << 20;

/// No less than the blocks take in the file, with their headers, padding and index.
std::uint64_t most_log_bytes(const Reader& reader, const Counts& counts) {
    constexpr double page = 4096;
    constexpr double bytes_for_each_id = 12;
    const Schema& schema = reader.schema();
    const auto records = static_cast<double>(counts.records);
    const auto blocks = static_cast<double>(counts.blocks);
    const TableSchemas tables = reader.tables();
    double summary = 0;
    for (const TableSchema& table : tables) {
        summary += static_cast<double>(320 + 16 * table.schema.bounded_columns().size());
    }
    // Empty histories have their IDs stored, up to 2^20 in a block.
    const double histories = counts.histories ? static_cast<double>(*counts.histories) : 1e30;
    const double empty = std::clamp(histories - records, 0.0, blocks * (1 << 20));
    // With several tables, so has every history, and a length in each.
    const double listed = tables.size() == 1 ? 0 : std::min(histories, blocks * (1 << 20));
    const double bytes = 1.05 * static_cast<double>(raw_bytes(reader)) +
                         listed * (bytes_for_each_id + 2 * static_cast<double>(tables.size())) +
                         (schema.key() != nullptr ? empty * bytes_for_each_id : 0) +
                         blocks * (page + 2 * summary) + 16 * page;
    return static_cast<std::uint64_t>(std::min(bytes, 1e19));
}

/// What the file system does not know to be holes. The count of its blocks would mislead on one
/// that compresses.
std::uint64_t data_bytes(const std::string& path, std::uint64_t size) {
    const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return size;
    }
    std::uint64_t bytes = 0;
    for (off_t at = 0; at >= 0 && static_cast<std::uint64_t>(at) < size;) {
        const off_t data = ::lseek(file, at, SEEK_DATA);
        if (data < 0 && errno == ENXIO) {
            break;
        }
        at = data < 0 ? -1 : ::lseek(file, data, SEEK_HOLE);
        bytes = at < 0 ? size : bytes + static_cast<std::uint64_t>(at - data);
    }
    ::close(file);
    return bytes;
}

}  // namespace

std::optional<Holes> mostly_holes(const Reader& reader, const Counts& counts) {
    struct stat status {};
    // A running job has yet to fill its space, and a damaged log's counts leave out what is lost.
    if (reader.state() == State::damaged || ::stat(reader.path().c_str(), &status) != 0 ||
        (reader.state() == State::unclosed && reader.writer() == Liveness::alive)) {
        return std::nullopt;
    }
    const auto size = static_cast<std::uint64_t>(status.st_size);
    const auto is_little = [size](std::uint64_t used) {
        return used < size / 2 && size - used >= least_holes;
    };
    std::uint64_t used = most_log_bytes(reader, counts);
    if (is_little(512 * static_cast<std::uint64_t>(status.st_blocks))) {
        used = std::min(used, data_bytes(reader.path(), size));
    }
    return is_little(used) ? std::optional(Holes{size, used}) : std::nullopt;
}

}  // namespace hlog::dump

#include "lookups.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include <hlog/writer.hpp>

#include "io/posix_file.hpp"
#include "read/open/log_file.hpp"
#include "read/open/open.hpp"
#include "support/sim/random.hpp"

namespace hlog::bench {
namespace {

constexpr std::uint64_t lookups_for_average = 200;

class MeteredLog final : public io::PosixFile {
public:
    explicit MeteredLog(const std::string& path) : PosixFile(path, Access::read) {}

    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override {
        const std::size_t count = PosixFile::read(offset, out);
        bytes_read += count;
        return count;
    }

    mutable std::uint64_t bytes_read = 0;
};

/// Does not compress.
std::uint64_t value_of(std::uint64_t id) {
    for (int round = 0; round < 3; ++round) {
        id = (id ^ id >> 32) * 0x9E3779B97F4A7C15;
    }
    return id;
}

void write_chunks(const std::string& path, const LookupCase& lookups) {
    const std::uint64_t words = lookups.record_bytes / 8;
    const Schema schema({{.name = "id", .type = Type::uint64, .key = true},
                         {.name = "values", .type = Type::uint64, .shape = {words - 1}}});
    Options options{.compression = lookups.compression};
    options.threads = lookups.appenders;
    options.block_bytes = lookups.block_bytes;
    options.extent_bytes = 4 * lookups.block_bytes;
    options.sync_on_close = false;
    RawWriter log(path, schema, options);

    std::vector<std::uint64_t> chunks((lookups.records + lookups.chunk - 1) / lookups.chunk);
    sim::Random random(1);
    for (std::size_t at = 0; at < chunks.size(); ++at) {
        chunks[at] = at;
        std::swap(chunks[at], chunks[random.below(at + 1)]);
    }
    std::vector<std::uint64_t> record(words);
    for (std::size_t at = 0; at < chunks.size(); ++at) {
        auto appender = log.appender(at % lookups.appenders);
        const std::uint64_t first = chunks[at] * lookups.chunk;
        for (std::uint64_t id = first; id < std::min(first + lookups.chunk, lookups.records);
             ++id) {
            std::fill(record.begin(), record.end(), value_of(id));
            record[0] = id;
            appender.append(record.data());
        }
    }
    if (lookups.ending == Ending::closed) {
        log.close();
    } else if (lookups.ending == Ending::resumed) {
        log.sync();
    } else {
        log.flush();
    }
}

void measure_frames(const io::File& file, LookupFigures& figures) {
    std::vector<Damage> none;
    const read::Frames frames(file, read::read_header(file, none).id);
    frames.scan(0, file.size(), [&](std::uint64_t /*offset*/, const format::FrameHeader& header) {
        if (header.kind == format::Kind::block) {
            figures.data_bytes += header.frame_bytes();
        } else if (header.kind == format::Kind::index) {
            const std::uint64_t plain = format::common_header_bytes + 8 + header.payload_bytes;
            figures.list_bytes += header.frame_bytes() - format::pad(plain);
        }
    });
}

}  // namespace

LookupFigures measure_lookups(const std::string& path, const LookupCase& lookups) {
    write_chunks(path, lookups);
    if (lookups.ending == Ending::recovered) {
        recover(path);
    } else if (lookups.ending == Ending::resumed) {
        RawWriter(path, Reader(path).schema(), {.mode = Mode::resume}).close();
    }
    const auto file = std::make_shared<MeteredLog>(path);
    std::filesystem::remove(path);

    LookupFigures figures;
    const Reader reader = read::open(file, path);
    sim::Random random(2);
    for (std::uint64_t lookup = 0; lookup < lookups_for_average; ++lookup) {
        const std::uint64_t id = random.below(lookups.records);
        std::vector<std::uint64_t> found(2 * lookups.record_bytes / 8);
        const std::uint64_t records = reader.read(
            reader.schema(), std::as_writable_bytes(std::span(found)), {.history = Range{id}});
        if (records != 1 || found[0] != id || found[1] != value_of(id)) {
            throw std::runtime_error("the log does not hold what was written");
        }
        figures.first_bytes = lookup == 0 ? file->bytes_read : figures.first_bytes;
    }
    figures.average_bytes = file->bytes_read / lookups_for_average;
    measure_frames(*file, figures);
    return figures;
}

}  // namespace hlog::bench

// Times compressed logs against zstd on the same rows. peers.py runs it, and adds other formats.
// Prints a line for each measurement: its name, and the median of GB of records a CPU second.

#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <hlog/convert.hpp>
#include <hlog/statistics.hpp>

namespace {

namespace fs = std::filesystem;
using hlog::Compression;

constexpr std::size_t total_bytes = 128 << 20;
constexpr std::size_t piece_bytes = 1 << 20;  // As hlog's compressed blocks.
constexpr int rounds = 5;

/// A file's rows, packed, over and over with rising IDs. The file must be longer than a piece, or
/// a compressor would see the repeats.
struct Rows {
    Rows(const fs::path& path, const std::string& key)
        : Rows(*(key.empty() ? hlog::convert::open_npy(path)
                             : hlog::convert::with_key(hlog::convert::open_npy(path), key))) {}

    explicit Rows(hlog::convert::Table& table) : schema(table.schema().packed()) {
        read.resize(table.rows() * table.schema().record_bytes());
        table.read(0, read);
        const std::size_t once = table.rows() * schema.record_bytes();
        if (once < piece_bytes) {
            throw std::runtime_error("the file must hold 1 MiB of rows at least");
        }
        bytes.resize((total_bytes / once + 1) * once);
        const hlog::Converter pack(table.schema(), schema);
        for (std::size_t at = 0; at < bytes.size(); at += once) {
            pack(read.data(), &bytes[at], table.rows());
        }
        if (schema.key() != nullptr) {
            find_histories(table.rows());
        }
    }

    [[nodiscard]] std::size_t count() const { return bytes.size() / schema.record_bytes(); }
    [[nodiscard]] std::byte* at(std::size_t row) { return &bytes[row * schema.record_bytes()]; }

    std::uint64_t id(std::size_t row) {
        std::uint64_t id = 0;
        std::memcpy(&id, at(row) + schema.key()->offset, sizeof id);
        return id;
    }

    void find_histories(std::size_t period) {
        const std::uint64_t shift = id(period - 1) + 1;
        histories.reserve(count());
        for (std::size_t row = 0; row < count(); ++row) {
            const std::uint64_t shifted = id(row) + row / period * shift;
            std::memcpy(at(row) + schema.key()->offset, &shifted, sizeof shifted);
            if (histories.empty() || histories.back().first != shifted) {
                histories.emplace_back(shifted, 0);
            }
            ++histories.back().second;
        }
    }

    hlog::Schema schema;
    hlog::Bytes read;  ///< Kept, since memory that was freed would hide the writer's in the peak.
    hlog::Bytes bytes;
    std::vector<std::pair<std::uint64_t, std::size_t>> histories;  ///< ID and length.
};

void write_log(Rows& rows, const fs::path& path, Compression compression) {
    hlog::RawWriter log(path, rows.schema, {.sync_on_close = false, .compression = compression});
    std::size_t row = 0;
    for (const auto& [id, length] : rows.histories) {
        log.append(id, rows.at(row), length);
        row += length;
    }
    log.append_each(rows.at(0), rows.count() - row);  // Without a key.
    log.close();
}

std::size_t checked(std::size_t result) {
    if (ZSTD_isError(result) != 0) {
        throw std::runtime_error(ZSTD_getErrorName(result));
    }
    return result;
}

/// zstd at level 1, in a frame for each piece. Returns the frames' sizes.
std::vector<std::size_t> write_zstd(const hlog::Bytes& bytes, const fs::path& path) {
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd(ZSTD_createCCtx(),
                                                                    ZSTD_freeCCtx);
    std::ofstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    std::vector<char> frame(ZSTD_compressBound(piece_bytes));
    std::vector<std::size_t> sizes;
    for (std::size_t at = 0; at < bytes.size(); at += piece_bytes) {
        sizes.push_back(
            checked(ZSTD_compressCCtx(zstd.get(), frame.data(), frame.size(), &bytes[at],
                                      std::min(piece_bytes, bytes.size() - at), 1)));
        file.write(frame.data(), static_cast<std::streamsize>(sizes.back()));
    }
    return sizes;
}

void read_zstd(const fs::path& path, const std::vector<std::size_t>& sizes) {
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd(ZSTD_createDCtx(),
                                                                    ZSTD_freeDCtx);
    std::ifstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    std::vector<char> frame(ZSTD_compressBound(piece_bytes));
    std::vector<char> piece(piece_bytes);
    for (const std::size_t size : sizes) {
        file.read(frame.data(), static_cast<std::streamsize>(size));
        checked(ZSTD_decompressDCtx(zstd.get(), piece.data(), piece.size(), frame.data(), size));
    }
}

/// Adds up a column of doubles.
double sum(hlog::Scan scan, const hlog::Column& column) {
    double total = 0;
    while (const hlog::Chunk* chunk = scan.next()) {
        const std::size_t stride = chunk->data.size() / chunk->records;
        for (std::size_t at = column.offset; at < chunk->data.size(); at += stride) {
            double value = 0;
            std::memcpy(&value, &chunk->data[at], sizeof value);
            total += value;
        }
    }
    return total;
}

struct Case {
    std::string name;
    fs::path output;  ///< Removed before the clock starts.
    std::function<void()> run;
    std::vector<double> seconds{};
};

/// `getrusage` would give the peak of the program that started this one, if that is higher.
double peak_mib() {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:") {
    }
    double kib = 0;
    if (!(status >> kib)) {
        throw std::runtime_error("cannot read the peak of memory");
    }
    return kib / 1024;
}

void measure(Rows& rows, const std::string& tallied, const fs::path& directory) {
    const fs::path fast = directory / "fast.hlog";
    const fs::path other = directory / "other.hlog";
    const fs::path frames = directory / "rows.zst";
    const double before = peak_mib();
    write_log(rows, other, Compression::small);
    fmt::print("memory_mib {:.1f}\n", peak_mib() - before);

    std::vector<std::size_t> sizes;
    std::vector<double> sums;
    const auto column = [&](const hlog::Reader& log) { return log.schema().column(tallied); };
    std::vector<Case> cases{
        {"write_none", other, [&] { write_log(rows, other, Compression::none); }},
        {"write_fast", fast, [&] { write_log(rows, fast, Compression::fast); }},
        {"write_small", other, [&] { write_log(rows, other, Compression::small); }},
        {"write_zstd", frames, [&] { sizes = write_zstd(rows.bytes, frames); }},
        {"scan_zstd", {}, [&] { read_zstd(frames, sizes); }},
        {"scan",
         {},
         [&] {
             const hlog::Reader log(fast);
             sums.push_back(sum(log.scan(), column(log)));
         }},
        {"one_column",
         {},
         [&] {
             const hlog::Reader log(fast);
             sums.push_back(sum(log.scan({}, std::vector{column(log)}), column(log)));
         }},
        {"histogram", {}, [&] {
             const hlog::Reader log(fast);
             hlog::histogram(log, column(log), {.limits = hlog::Binning::Limits{0, 2e7}});
         }}};
    for (int round = 0; round < rounds; ++round) {
        for (Case& each : cases) {
            fs::remove(each.output);
            const std::clock_t start = std::clock();
            each.run();
            each.seconds.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
        }
    }
    if (!std::equal(sums.begin() + 1, sums.end(), sums.begin())) {
        throw std::runtime_error("the scans disagree");
    }
    for (Case& each : cases) {
        std::sort(each.seconds.begin(), each.seconds.end());
        fmt::print("{} {:.3f}\n", each.name,
                   1e-9 * static_cast<double>(rows.bytes.size()) / each.seconds[rounds / 2]);
    }
    for (const fs::path& path : {fast, other, frames}) {
        fs::remove(path);
    }
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 5) {
        throw std::runtime_error(
            "usage: hlog-bench-compression FILE.npy KEY|'' FLOAT64_COLUMN DIRECTORY");
    }
    Rows rows(argv[1], argv[2]);
    measure(rows, argv[3], argv[4]);
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
}

/// Measures the read side against its targets. docs/reading.md has the results.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <hlog/flat.hpp>
#include <hlog/merge.hpp>
#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

namespace {

namespace fs = std::filesystem;
using Work = std::function<void()>;

constexpr std::uint64_t mebibyte = 1 << 20;

struct Hit {
    std::uint64_t history;
    std::array<double, 3> r;
    std::array<float, 3> u;
    std::int32_t cell;
    double energy;
    double weight;
};

auto hlog_describe(hlog::Tag<Hit> /*tag*/) {
    return hlog::record(hlog::key("history", &Hit::history), hlog::field("r", &Hit::r),
                        hlog::field("u", &Hit::u), hlog::field("cell", &Hit::cell),
                        hlog::field("E", &Hit::energy), hlog::field("weight", &Hit::weight));
}

void require(bool holds, const std::string& what) {
    if (!holds) {
        throw std::runtime_error("check failed: " + what);
    }
}

/// Looks random, and maps the numbers up to `mask`, which is 2^k - 1, to themselves one to one.
std::uint64_t scramble(std::uint64_t value, std::uint64_t mask = UINT64_MAX) {
    for (int round = 0; round < 3; ++round) {
        value = (value ^ value >> (std::bit_width(mask) / 2)) * 0x9E3779B97F4A7C15 & mask;
    }
    return value;
}

/// A shuffle of the numbers below `count`.
std::uint64_t permute(std::uint64_t value, std::uint64_t count) {
    do {
        value = scramble(value, std::bit_ceil(count) - 1);
    } while (value >= count);
    return value;
}

/// Every block holds both matches and others, so that no filter can skip one.
Hit make_hit(std::uint64_t id) {
    const std::uint64_t bits = scramble(id);
    const float mu = float(bits >> 48) / 32768 - 1;
    return {id, {1, 2, 3}, {0, 0, mu}, 7, double(bits >> 16 & 0xFFFFF) * 4, 1};
}

/// Deals `count` histories of one record out to `writers`, in turn.
void write_log(const fs::path& path, std::uint64_t count, std::size_t writers, bool shuffled) {
    hlog::Writer<Hit> log(path, {.mode = hlog::Mode::replace, .threads = writers});
    std::vector<hlog::Appender<Hit>> appenders;
    while (appenders.size() < writers) {
        appenders.push_back(log.appender(appenders.size()));
    }
    for (std::uint64_t i = 0; i < count; ++i) {
        appenders[i % writers].append(make_hit(shuffled ? permute(i, count) : i));
    }
    log.close();
}

double seconds(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median time of each piece of work, over interleaved rounds after a warm-up.
/// `tidy` runs after each, untimed.
std::vector<double> median_seconds(
    const std::vector<Work>& works, const Work& tidy = [] {}) {
    constexpr int rounds = 5;
    std::vector<std::vector<double>> times(works.size());
    for (int round = 0; round <= rounds; ++round) {
        for (std::size_t i = 0; i < works.size(); ++i) {
            times[i].push_back(seconds(works[i]));
            tidy();
        }
    }
    std::vector<double> medians;
    for (std::vector<double>& each : times) {
        std::sort(each.begin() + 1, each.end());
        medians.push_back(each[1 + rounds / 2]);
    }
    return medians;
}

/// As the kernel counts them.
double bytes_read_by(const Work& work) {
    const auto so_far = [] {
        std::string label;
        double bytes = 0;
        std::ifstream("/proc/self/io") >> label >> bytes;
        require(label == "rchar:", "/proc/self/io gives the bytes read");
        return bytes;
    };
    const double before = so_far();
    work();
    return so_far() - before;
}

/// Returns the peak resident size of the whole process.
double mebibytes_in_own_process(const Work& work) {
    const pid_t child = ::fork();
    if (child == 0) {
        [&]() noexcept { work(); }();
        ::_exit(0);
    }
    int status = 0;
    rusage usage{};
    require(::wait4(child, &status, 0, &usage) == child && status == 0, "the child ends well");
    return double(usage.ru_maxrss) / 1024;
}

void report(const std::string& what, double value, const std::string& unit, double target) {
    fmt::print("  {:<52}{:>9.3f} {:<4} target {:<4g} {}\n", what, value, unit, target,
               value <= target ? "met" : "MISSED");
    std::fflush(stdout);
}

void read_plainly(const fs::path& path) {
    // Some processors copy at half the speed to a place that is not aligned.
    alignas(4096) static std::array<char, mebibyte> buffer;
    const int file = ::open(path.c_str(), O_RDONLY);
    require(file >= 0, "the log opens");
    while (::read(file, buffer.data(), buffer.size()) > 0) {
    }
    ::close(file);
}

/// Checks that `query` gives `expected` records, ascending if it asks for that.
void scan(const fs::path& path, const hlog::Query& query, std::uint64_t expected) {
    std::uint64_t count = 0;
    if (query.order == hlog::Order::key) {
        std::uint64_t last = 0;
        bool ascending = true;
        for (const Hit& hit : hlog::Reader(path).records<Hit>(query)) {
            ascending = ascending && (count++ == 0 || hit.history > last);
            last = hit.history;
        }
        require(ascending, "keys ascend");
    } else {
        hlog::Scan scan = hlog::Reader(path).scan(query);
        while (const hlog::Chunk* chunk = scan.next()) {
            count += chunk->records;
        }
    }
    require(count == expected, "a scan gives its records");
}

void measure_speed(const fs::path& path, std::uint64_t count) {
    std::uint64_t matches = 0;
    for (std::uint64_t id = 0; id < count; ++id) {
        const Hit hit = make_hit(id);
        matches += hit.energy > 1e6 && hit.u[2] < 0 ? 1 : 0;
    }
    const std::vector<double> times = median_seconds({
        [&] { read_plainly(path); },
        [&] { scan(path, {}, count); },
        [&] {
            require(hlog::Reader(path).count({.where = "E > 1e6 && u[2] < 0"}).records == matches,
                    "the filter counts its matches");
        },
    });
    fmt::print("  plain read: {:.1f} GB/s\n", double(fs::file_size(path)) / times[0] / 1e9);
    report("checked scan / plain read", times[1] / times[0], "x", 1.5);
    report("count with a two-term filter / plain read", times[2] / times[0], "x", 2);
}

void measure_bytes_read(const fs::path& path, std::uint64_t count) {
    const auto percent = [&](const hlog::Query& query, std::uint64_t expected) {
        return 100 * bytes_read_by([&] { scan(path, query, expected); }) /
               double(count * sizeof(Hit));
    };
    report("open and look up one history: read", percent({.history = hlog::Range{count / 3}}, 1),
           "%", 1);
    report("open and take the last 1,000 ordered rows: read",
           percent({.order = hlog::Order::key, .skip = count - 1000}, 1000), "%", 1);

    constexpr std::uint64_t readers = 3;
    std::uint64_t position = 0;
    double worst = 0;
    for (std::uint64_t index = 0; index < readers; ++index) {
        const std::uint64_t start = position;
        const double bytes = bytes_read_by([&] {
            hlog::Pieces pieces =
                hlog::FlatView(hlog::Reader(path)).pieces(mebibyte, {index, readers});
            while (const hlog::Piece* piece = pieces.next()) {
                require(piece->position == position, "pieces join up");
                position += piece->data.size();
            }
        });
        worst = std::max(worst, bytes / double(position - start));
    }
    require(position == count * sizeof(Hit), "pieces cover the stream");
    report("flat view, worst of 3 readers: read / its share", worst, "x", 1.2);
}

void measure_scans(const fs::path& directory, std::uint64_t mebibytes) {
    const fs::path path = directory / "in-order.hlog";
    const std::uint64_t count = mebibytes * mebibyte / sizeof(Hit);
    for (const std::size_t writers : {1, 4}) {
        fmt::print("{} MiB of {}-byte records in key order, dealt out to {} writer(s)\n", mebibytes,
                   sizeof(Hit), writers);
        write_log(path, count, writers, false);
        measure_speed(path, count);
        measure_bytes_read(path, count);
        fs::remove(path);
    }
}

void measure_sorting(const fs::path& directory, std::uint64_t mebibytes) {
    const fs::path merged = directory / "merged.hlog";
    std::vector<Work> scans;
    std::vector<Work> merges;
    double peak = 0;
    for (const std::uint64_t size : {mebibytes / 10, mebibytes}) {
        const std::array<fs::path, 1> path{directory / fmt::format("shuffled-{}.hlog", size)};
        const std::uint64_t count = size * mebibyte / sizeof(Hit);
        mebibytes_in_own_process([&] { write_log(path[0], count, 1, true); });
        const auto watched = [&peak](const Work& work) -> Work {
            return [&peak, work] { peak = std::max(peak, mebibytes_in_own_process(work)); };
        };
        scans.push_back(watched([=] { scan(path[0], {.order = hlog::Order::key}, count); }));
        merges.push_back(watched([=] {
            require(hlog::merge(path, merged, {.ordered = true}).counts.records == count,
                    "a merge keeps its records");
        }));
    }
    fmt::print("{} MiB of shuffled IDs, and a tenth of that, with the default budget\n", mebibytes);
    for (const auto& [what, works] :
         {std::pair("ordered scan", scans), {"ordered merge", merges}}) {
        peak = 0;
        const std::vector<double> times = median_seconds(works, [&] { fs::remove(merged); });
        fmt::print("  {}: {:.2f} s and {:.2f} s\n", what, times[1], times[0]);
        report(fmt::format("{}: time / that of a tenth", what), times[1] / times[0], "x", 13);
        report(fmt::format("{}: peak memory", what), peak, "MiB", 256);
    }
    for (const std::uint64_t size : {mebibytes / 10, mebibytes}) {
        fs::remove(directory / fmt::format("shuffled-{}.hlog", size));
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() < 2 || words.size() > 3 || (words[0] != "scan" && words[0] != "sort")) {
        fmt::print(stderr,
                   "usage: hlog-bench-read scan|sort DIR [MiB]\n"
                   "Writes a log of MiB in DIR, 1024 to scan or 2560 to sort, and removes it.\n");
        return 2;
    }
    try {
        const bool sorts = words[0] == "sort";
        const std::uint64_t mebibytes = words.size() == 3 ? std::stoull(words[2])
                                        : sorts           ? 2560
                                                          : 1024;
        require(mebibytes >= 10, "the log has 10 MiB or more");
        const hlog::OutputFile scratch(fs::path(words[1]) / "hlog-bench-read.tmp", true);
        (sorts ? measure_sorting : measure_scans)(scratch.path().parent_path(), mebibytes);
    } catch (const std::exception& error) {
        fmt::print(stderr, "hlog-bench-read: {}\n", error.what());
        return 1;
    }
}

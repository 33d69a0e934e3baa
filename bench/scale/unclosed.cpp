#include "unclosed.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <memory>
#include <system_error>

#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

namespace hlog::bench {
namespace {

struct Particle {
    std::uint64_t id = 0;
    std::array<double, 7> state{};
};

auto hlog_describe(Tag<Particle> /*tag*/) {
    return record(key("id", &Particle::id), field("state", &Particle::state));
}

constexpr std::size_t writers = 4;
constexpr std::size_t rounds = 5;

void write_unclosed(const std::filesystem::path& path, std::uint64_t records) {
    Writer<Particle> log(path, {.threads = writers});
    for (std::uint64_t id = 0; id < records; ++id) {
        log.appender(id % writers).append({id, {1.0 * id}});
    }
}

OpenTimes time_rounds(const std::filesystem::path& path, std::uint64_t records, bool cached) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                               std::fclose);
    if (!file || ::fdatasync(::fileno(file.get())) != 0) {
        throw std::system_error(errno, std::generic_category(), path);
    }
    const auto seconds = [&](const auto& work) {
        if (!cached) {
            ::posix_fadvise(::fileno(file.get()), 0, 0, POSIX_FADV_DONTNEED);
        }
        const auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    Bytes buffer(std::size_t{1} << 20);
    std::array<double, rounds> opens{};
    std::array<double, rounds> reads{};
    for (std::size_t round = 0; round < rounds; ++round) {
        reads[round] = seconds([&] {
            std::fseek(file.get(), 0, SEEK_SET);
            while (std::fread(buffer.data(), 1, buffer.size(), file.get()) > 0) {
            }
        });
        opens[round] = seconds([&] {
            const Reader reader(path);
            if (reader.state() != State::unclosed || reader.count().histories != records) {
                throw std::runtime_error("the log does not hold what was written");
            }
        });
    }
    std::sort(opens.begin(), opens.end());
    std::sort(reads.begin(), reads.end());
    return {opens[rounds / 2], reads[rounds / 2]};
}

}  // namespace

UnclosedFigures measure_unclosed(const std::filesystem::path& path, std::uint64_t bytes) {
    const std::uint64_t records = bytes / sizeof(Particle);
    write_unclosed(path, records);
    const UnclosedFigures figures{time_rounds(path, records, true),
                                  time_rounds(path, records, false)};
    std::filesystem::remove(path);
    return figures;
}

}  // namespace hlog::bench

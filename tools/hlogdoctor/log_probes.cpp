#include <array>

#include <fmt/format.h>

#include <hlog/mpi/writer.hpp>
#include <hlog/reader.hpp>

#include "hlogdoctor/probes.hpp"

namespace hlog::doctor {

namespace {

struct Sample {
    std::uint64_t history = 0;
    std::array<double, 7> values{};
};

auto hlog_describe(Tag<Sample> /*tag*/) {
    return record(key("history", &Sample::history), field("values", &Sample::values));
}

using Log = mpi::Writer<Sample>;

/// Appends this rank's histories from its `first`, round-robin.
void append(Log& log, std::uint64_t first, std::uint64_t count) {
    const std::uint64_t stride = ranks();
    Sample sample{.history = first * stride + rank()};
    for (; count > 0; --count, sample.history += stride) {
        log.append(sample);
    }
}

void check_closed_log(const std::filesystem::path& path, std::uint64_t records) {
    together([&] {
        if (rank() != 0) {
            return;
        }
        const Verification found = Reader(path).verify();
        if (found.state != State::closed || found.counts.records != records) {
            throw Error(ErrorCode::damaged,
                        fmt::format("the log is {}, with {} of {} records", to_string(found.state),
                                    found.counts.records, records));
        }
    });
}

}  // namespace

Outcome probe_allocator(const Settings& settings, AllocatorKind allocator) {
    constexpr std::uint64_t each = 4096;
    const std::filesystem::path path = settings.directory / "log";
    const std::uint64_t records = each * ranks();
    Log log(MPI_COMM_WORLD, path,
            {.allocator = allocator, .block_bytes = 16 << 10, .extent_bytes = 64 << 10});
    std::uint64_t visible = 0;
    log.close_after([&] {
        together([&] {
            append(log, 0, each);
            log.flush();
        });
        together([&] { visible = rank() == 0 ? Reader(path).count().records : 0; });
    });
    check_closed_log(path, records);
    if (visible != records) {
        return {Verdict::limited,
                fmt::format("only {} of {} flushed records could be read before close", visible,
                            records)};
    }
    return {Verdict::ok, "flushed records can be read at once, and the closed log verifies"};
}

Outcome probe_sync(const Settings& settings) {
    Log log(MPI_COMM_WORLD, settings.directory / "log");
    std::uint64_t appended = 0;
    const auto append_and_sync = [&] {
        append(log, appended++, 1);
        log.sync();
    };
    double seconds = 0;
    bool waited = false;
    log.close_after([&] {
        seconds = slowest(append_and_sync);
        waited = ranks() > 1 && waits_for_rank_0(append_and_sync);
    });
    if (waited) {
        return {Verdict::limited, "sync() waits until rank 0 calls MPI"};
    }
    return {Verdict::ok,
            fmt::format("takes {:.1f} ms, and waits for no other rank", seconds * 1e3)};
}

}  // namespace hlog::doctor

/// hlog, through its public API.

#include <future>
#include <vector>

#include <hlog/converter.hpp>
#include <hlog/mpi/reader.hpp>
#include <hlog/mpi/writer.hpp>

#include "method.hpp"

namespace bench {

template <std::size_t Bytes>
auto hlog_describe(hlog::Tag<Record<Bytes>> /*tag*/) {
    return hlog::record(hlog::key("history", &Record<Bytes>::history),
                        hlog::field("values", &Record<Bytes>::values));
}

auto hlog_describe(hlog::Tag<Track> /*tag*/) {
    return hlog::record(hlog::key("history", &Track::history), hlog::field("track", &Track::track),
                        hlog::field("step", &Track::step), hlog::field("r", &Track::r),
                        hlog::field("u", &Track::u), hlog::field("E", &Track::energy),
                        hlog::field("time", &Track::time), hlog::field("wgt", &Track::weight),
                        hlog::field("cell_id", &Track::cell));
}

namespace {

/// Returns the seconds spent on computing.
double append_stream(const Stream& stream, hlog::Appender<Track> appender) {
    return stream.for_each_history(
        [&](std::uint64_t id, std::span<const Track> history) { appender.append(id, history); });
}

template <class R>
double append_stream(const Stream& stream, hlog::Appender<R> appender) {
    if (stream.history_shift == 0) {
        stream.for_each_id([&](std::uint64_t id) { appender.append(make_record<R>(id)); });
        return 0;
    }
    std::vector<R> history(std::size_t{1} << stream.history_shift);
    std::size_t length = 0;
    stream.for_each_id([&](std::uint64_t id) {
        history[length++] = make_record<R>(id);
        if (length == history.size()) {
            appender.append(id, history);
            length = 0;
        }
    });
    return 0;
}

template <class R>
void write_records(const Job& job) {
    hlog::Options options{.allocator = hlog::parse_allocator(job.allocator),
                          .block_bytes = job.block_bytes,
                          .extent_bytes = job.extent_bytes,
                          .threads = job.threads,
                          .sync_on_close = job.sync};
    options.compression = hlog::parse_compression(job.compression);
    options.io = hlog::parse_io(job.io);
    hlog::mpi::Writer<R> log(MPI_COMM_WORLD, job.shared_file(), options);
    const auto append = [&](std::size_t thread) {
        return append_stream(job.stream_of(thread), log.appender(thread));
    };
    log.close_after([&] {
        std::vector<std::future<double>> workers;
        for (std::size_t thread = 1; thread < job.threads; ++thread) {
            workers.push_back(std::async(std::launch::async, append, thread));
        }
        job.computing_seconds = append(0);
        for (std::future<double>& worker : workers) {
            worker.get();
        }
    });
}

void write_log(const Job& job) {
    if (job.real) {
        write_records<Track>(job);
    } else {
        with_record_type(job.record_bytes, [&]<class R>(R /*sample*/) { write_records<R>(job); });
    }
}

void read_log(const Job& job, const Visit& visit) {
    const hlog::Reader reader = hlog::mpi::open(MPI_COMM_WORLD, job.shared_file());
    require(reader.state() == hlog::State::closed, "closing the log");
    hlog::Scan scan = reader.scan(
        {.share = {static_cast<std::uint64_t>(job.rank), static_cast<std::uint64_t>(job.ranks)}});
    if (!job.real) {
        while (const hlog::Chunk* chunk = scan.next()) {
            visit(chunk->data);
        }
        return;
    }
    const hlog::Converter unpack(reader.schema(), hlog::schema_of<Track>());
    const std::size_t stored_bytes = reader.schema().record_bytes();
    std::vector<Track> tracks;
    while (const hlog::Chunk* chunk = scan.next()) {
        tracks.resize(chunk->data.size() / stored_bytes);
        unpack(chunk->data.data(), tracks.data(), tracks.size());
        visit(std::as_bytes(std::span(tracks)));
    }
}

const Registration log("hlog",
                       {"hlog " HLOG_VERSION "; one file; one `append` a history; defaults, "
                        "so checksums, sorting, bounds and the index are on",
                        0, write_log, read_log});

}  // namespace
}  // namespace bench

/// hlog, through its public API.

#include <future>
#include <vector>

#include <hlog/mpi/reader.hpp>
#include <hlog/mpi/writer.hpp>

#include "method.hpp"

namespace bench {

template <std::size_t Bytes>
auto hlog_describe(hlog::Tag<Record<Bytes>> /*tag*/) {
    return hlog::record(hlog::key("history", &Record<Bytes>::history),
                        hlog::field("values", &Record<Bytes>::values));
}

namespace {

template <class R>
void append_stream(const Stream& stream, hlog::Appender<R> appender) {
    if (stream.history_shift == 0) {
        stream.for_each_id([&](std::uint64_t id) { appender.append(make_record<R>(id)); });
        return;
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
}

void write_log(const Job& job) {
    with_record_type(job.record_bytes, [&]<class R>(R /*sample*/) {
        hlog::mpi::Writer<R> log(MPI_COMM_WORLD, job.shared_file(),
                                 {.allocator = hlog::parse_allocator(job.allocator),
                                  .block_bytes = job.block_bytes,
                                  .extent_bytes = job.extent_bytes,
                                  .threads = job.threads,
                                  .sync_on_close = job.sync});
        log.close_after([&] {
            std::vector<std::future<void>> workers;
            for (std::size_t thread = 1; thread < job.threads; ++thread) {
                workers.push_back(std::async(std::launch::async, append_stream<R>,
                                             job.stream_of(thread), log.appender(thread)));
            }
            append_stream<R>(job.stream_of(0), log.appender(0));
            for (std::future<void>& worker : workers) {
                worker.get();
            }
        });
    });
}

void read_log(const Job& job, const Visit& visit) {
    const hlog::Reader reader = hlog::mpi::open(MPI_COMM_WORLD, job.shared_file());
    require(reader.state() == hlog::State::closed, "closing the log");
    hlog::Scan scan = reader.scan(
        {.share = {static_cast<std::uint64_t>(job.rank), static_cast<std::uint64_t>(job.ranks)}});
    while (const hlog::Chunk* chunk = scan.next()) {
        visit(chunk->data);
    }
}

const Registration log("hlog",
                       {"hlog " HLOG_VERSION "; one file; one `append` a history; defaults, "
                        "so checksums, sorting, bounds and the index are on",
                        0, write_log, read_log});

}  // namespace
}  // namespace bench

/// One measurement: writes with one method, reads back, checks, and prints a JSON object.

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "method.hpp"

namespace bench {
namespace {

template <class T>
T over_ranks(T value, MPI_Datatype type, MPI_Op operation) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, operation, MPI_COMM_WORLD);
    return value;
}

rusage usage() {
    rusage found{};
    check_errno(::getrusage(RUSAGE_SELF, &found), "getrusage");
    return found;
}

std::uint64_t peak_resident_bytes() {
    return static_cast<std::uint64_t>(usage().ru_maxrss) * 1024;
}

/// Of all this process's threads, in user code and in the kernel.
double cpu_seconds() {
    const rusage now = usage();
    return static_cast<double>(now.ru_utime.tv_sec + now.ru_stime.tv_sec) +
           1e-6 * static_cast<double>(now.ru_utime.tv_usec + now.ru_stime.tv_usec);
}

/// In seconds.
struct Times {
    double elapsed = 0;  ///< From a common start until the slowest rank is done.
    double inside = 0;   ///< The mean over the ranks, less what they spent on computing.
    double cpu = 0;      ///< The sum over the ranks, likewise.
};

Times times_of(const Job& job, const std::function<void()>& work) {
    job.computing_seconds = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    const double cpu_start = cpu_seconds();
    work();
    const double cpu = cpu_seconds() - cpu_start;
    const double elapsed = MPI_Wtime() - start;
    return {over_ranks(elapsed, MPI_DOUBLE, MPI_MAX),
            over_ranks(elapsed - job.computing_seconds, MPI_DOUBLE, MPI_SUM) / job.ranks,
            over_ranks(cpu - job.computing_seconds, MPI_DOUBLE, MPI_SUM)};
}

Tally sum_over_ranks(const Tally& own) {
    return {over_ranks(own.records, MPI_UINT64_T, MPI_SUM),
            over_ranks(own.id_hash, MPI_UINT64_T, MPI_SUM),
            over_ranks(own.value_hash, MPI_UINT64_T, MPI_SUM),
            over_ranks(own.wrong, MPI_UINT64_T, MPI_SUM)};
}

/// Writes into a new directory, and returns the times from open to close.
Times write(const Method& method, const Job& job) {
    if (job.rank == 0 && !std::filesystem::create_directory(job.directory)) {
        throw std::runtime_error(job.directory.string() + " exists; name a new directory");
    }
    return times_of(job, [&] { method.write(job); });
}

/// Writes the same once before, so that the libraries have done their one-time set-up and the
/// page cache gets memory that was touched just now. In a virtual machine, other memory can be
/// ten times slower.
void warm_up(const Method& method, const Job& job) {
    Job rehearsal = job;
    rehearsal.sync = rehearsal.stream.uneven = false;
    rehearsal.stream.pace = 0;
    write(method, rehearsal);
    if (job.rank == 0) {
        std::filesystem::remove_all(job.directory);
        if (job.sync) {
            ::sync();  // Or the measured sync would pay for this deletion and earlier ones.
        }
    }
}

/// Raises unless the output holds exactly the stream. Returns the seconds that reading took.
double read_and_check(const Method& method, const Job& job) {
    Tally found;
    Visit add;
    if (job.real) {
        add = [&](std::span<const std::byte> bytes) {
            found.add_tracks(
                {reinterpret_cast<const Track*>(bytes.data()), bytes.size() / sizeof(Track)});
        };
    } else {
        with_record_type(job.record_bytes, [&]<class R>(R /*sample*/) {
            add = [&](std::span<const std::byte> bytes) { found.add<R>(bytes); };
        });
    }
    const double seconds = times_of(job, [&] { method.read(job, add); }).elapsed;

    Tally expected;
    for (std::size_t thread = 0; thread < job.threads; ++thread) {
        Stream stream = job.stream_of(thread);
        stream.uneven = false;
        stream.pace = 0;
        if (job.real) {
            stream.for_each_history([&](std::uint64_t, std::span<const Track> history) {
                expected.add_tracks(history);
            });
        } else {
            stream.for_each_id([&](std::uint64_t id) { expected.add_id(id); });
        }
    }
    found = sum_over_ranks(found);
    expected = sum_over_ranks(expected);
    if (found != expected) {
        throw std::runtime_error(fmt::format(
            "the output differs from the stream: {} of {} records, {} with wrong values, {} IDs",
            found.records, expected.records,
            found.value_hash == expected.value_hash ? std::to_string(found.wrong) : "some",
            found.id_hash == expected.id_hash ? "the same" : "other"));
    }
    return seconds;
}

void measure(const Method& method, const Job& job) {
    MPI_Barrier(MPI_COMM_WORLD);
    const std::uint64_t resident_before = peak_resident_bytes();
    warm_up(method, job);
    const Times times = write(method, job);
    const std::uint64_t memory =
        over_ranks(peak_resident_bytes() - resident_before, MPI_UINT64_T, MPI_MAX);
    const double read_seconds = read_and_check(method, job);
    if (job.rank == 0) {
        fmt::print(
            R"({{"bytes": {}, "write_seconds": {}, "inside_seconds": {}, "cpu_seconds": {}, )"
            R"("read_seconds": {}, "memory_bytes": {}}})"
            "\n",
            job.stream.records * job.record_bytes * job.ranks * job.threads, times.elapsed,
            times.inside, times.cpu, read_seconds, memory);
    }
}

/// A line for MPI and for each method: its name, a tab and its settings.
void list_methods() {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    fmt::print("mpi\t{}\n", std::string_view(version, std::strcspn(version, ",\n")));
    for (const auto& [name, method] : methods()) {
        fmt::print("{}\t{}{}\n", name, method.settings,
                   method.block_bytes == 0
                       ? ""
                       : fmt::format("; blocks of {} KiB", method.block_bytes / 1024));
    }
}

int run(int argc, char** argv) {
    Job job;
    std::string name;
    std::string directory;
    std::size_t history_records = 1;
    bool check_only = false;
    const CLI::AsSizeValue size(false);

    CLI::App app("One measurement of one writer. bench/run makes and compares many.");
    app.add_flag_callback(
        "--list", [] { list_methods(), throw CLI::Success(); }, "List the writers");
    app.add_option("writer", name)->required()->check(CLI::IsMember(methods()));
    app.add_option("directory", directory, "A new directory for the output")->required();
    app.add_option("--records", job.stream.records, "For each rank and thread")->required();
    CLI::Option* const real =
        app.add_flag("--real", job.real, "Real histories: OpenMC tracks in a struct of 96 bytes");
    app.add_option("--pace", job.stream.pace, "Bytes that a thread computes in a second")
        ->needs(real);
    real->excludes(
        app.add_option("--record-bytes", job.record_bytes)->check(CLI::IsMember(record_sizes)),
        app.add_option("--history-records", history_records)->check(CLI::IsMember({1, 2, 8, 64})),
        app.add_flag("--shuffled", job.stream.shuffled, "IDs in a scrambled order"),
        app.add_flag("--uneven", job.stream.uneven, "Histories of very uneven cost"));
    app.add_flag("--sync", job.sync, "Time until the data is on the disk");
    app.add_option("--block", job.block_bytes)->transform(size)->check(CLI::Range(4096, 1 << 28));
    app.add_option("--extent", job.extent_bytes, "hlog only")->transform(size);
    app.add_option("--allocator", job.allocator, "hlog only");
    app.add_option("--io", job.io, "hlog only");
    app.add_option("--compression", job.compression, "hlog only");
    app.add_option("--threads", job.threads, "hlog only")->check(CLI::PositiveNumber);
    app.add_flag("--check-only", check_only, "Check the output of an earlier call");
    CLI11_PARSE(app, argc, argv);

    const Method& method = methods().at(name);
    job.directory = directory;
    job.record_bytes = job.real ? sizeof(Track) : job.record_bytes;
    job.block_bytes = job.block_bytes == 0 ? method.block_bytes : job.block_bytes;
    job.stream.history_shift = std::countr_zero(history_records);
    job.stream.records -= job.stream.records % history_records;

    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, job.threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                    &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.ranks);
    try {
        if (check_only) {
            read_and_check(method, job);
        } else {
            measure(method, job);
        }
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}: {}\n", name, error.what());
        ::sleep(1);  // MPI_Abort can end the launcher before it has passed the message on.
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return MPI_Finalize();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    return bench::run(argc, argv);
}

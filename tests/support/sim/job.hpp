#pragma once

/// Runs the real writer on any number of simulated ranks, in one thread and without MPI:
///
///     sim::Disk disk;
///     sim::run(disk, {.ranks = 5}, [](sim::Rank& rank) {
///         auto log = rank.open<Hit>("run.hlog");
///         log.append(Hit{.history = rank.number()});
///         log.close();
///     });
///     hlog::Reader reader = disk.reader("run.hlog");  // or disk.save("run.hlog", real_path)

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <hlog/writer.hpp>

#include "support/sim/disk.hpp"
#include "support/sim/network.hpp"

namespace hlog::sim {

/// Something that a rank is about to do. Other ranks may run before each step.
struct Step {
    enum class Kind : std::uint8_t {
        compute,
        open,
        read,
        write,
        sync,
        truncate,
        close,
        publish,
        sync_name,
        claim,
    };

    Kind kind = Kind::compute;
    std::uint64_t rank = 0;
    std::uint64_t offset = 0;  ///< Of a read or a write.
    std::uint64_t bytes = 0;   ///< Likewise.
};

/// What becomes of a step. A write that fails or is killed leaves a random first part.
enum class Fate : std::uint8_t {
    proceed,
    ignore,     ///< A write or a sync reports success and does nothing.
    fail,       ///< Raises `ErrorCode::no_space` for a write, and `ErrorCode::io` otherwise.
    kill_rank,  ///< The others go on until they wait for it, and are then killed too.
    kill_job,
};

class Rank;

struct Plan {
    std::uint64_t ranks = 1;
    /// Rank r is on host r mod `hosts`. Matters to `AllocatorKind::fetch_add`.
    std::uint64_t hosts = 1;
    /// Decides how the ranks interleave.
    std::uint64_t seed = 1;
    /// If false, each rank runs until it has to wait, which is faster.
    bool interleave = true;
    /// Without it, every step proceeds.
    std::function<Fate(const Step&)> fate{};
    /// Runs beside the ranks, as a process outside their group that no fault strikes.
    std::function<void(Rank&)> observer{};
    /// If given, stands in for the content of every file that a rank opens.
    std::function<std::unique_ptr<io::File>(std::uint64_t rank)> file{};
};

struct Job;

/// One simulated process. Once killed it unwinds, and nothing that it does has any effect.
class Rank {
public:
    Rank(Job& job, std::uint64_t number) : job_(&job), number_(number) {}

    [[nodiscard]] std::uint64_t number() const { return number_; }
    [[nodiscard]] std::uint64_t size() const;
    [[nodiscard]] bool alive() const;

    /// For the observer: whether any rank can still take a step.
    [[nodiscard]] bool job_running() const;

    /// Collective, like the constructor of an MPI writer. One log at a time.
    RawWriter open(const std::string& name, const Schema& schema, const Options& options = {});
    RawWriter open(const std::string& name, const TableSchemas& tables,
                   const Options& options = {});

    template <class T>
    detail::Typed<T, RawWriter> open(const std::string& name, const Options& options = {}) {
        return detail::Typed<T, RawWriter>(open(name, schema_of<T>(), options));
    }

    /// `hlog::recover`, in a job of one rank.
    Recovery recover(const std::string& name);

    /// A reader whose reads interleave with the steps of the ranks.
    Reader reader(const std::string& name, const ReadOptions& options = {});

    /// Collective, like `mpi::open`.
    Reader shared_reader(const std::string& name, const ReadOptions& options = {});

    /// For the library's inner parts: this rank's end of the network, and its handle to a file.
    [[nodiscard]] Group group();
    [[nodiscard]] std::unique_ptr<io::File> file(const std::string& name);

    /// Takes a step that moves this rank's clock on.
    void compute(double seconds = 0);

    /// Ends this rank as `kill -9` does, by raising.
    [[noreturn]] void die();

    [[nodiscard]] Traffic& traffic();

private:
    Job* job_;
    std::uint64_t number_;
};

/// Runs `body` on every rank. Returns false if any was killed. Raises the first exception that
/// left a living rank, or `std::logic_error` if ranks wait for each other though none was killed.
bool run(Disk& disk, const Plan& plan, const std::function<void(Rank&)>& body);

}  // namespace hlog::sim

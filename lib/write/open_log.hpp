#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <hlog/options.hpp>

#include "io/owner.hpp"
#include "write/backend.hpp"
#include "write/commit.hpp"
#include "write/flush_timer.hpp"
#include "write/packer.hpp"
#include "write/plan.hpp"
#include "write/stream.hpp"

namespace hlog::detail {

/// One rank's share of a log that is being written. `write::open` fills it in, and from then
/// until `write::close` only the streams change, each on its own thread.
class OpenLog {
public:
    OpenLog(std::string name, TableSchemas given, Options chosen)
        : path(std::move(name)),
          options(std::move(chosen)),
          tables(std::move(given)),
          layout(tables, false) {
        for (const TableSchema& table : tables) {
            packers.emplace_back(table.schema);
        }
    }

    io::Owner owner;
    std::string path;
    std::string absolute_path;  ///< For use after opening, when the directory may have changed.
    std::string subject;        ///< The path and the rank, for messages.
    Options options;
    TableSchemas tables;  ///< As the caller lays them out.
    Layout layout;
    std::vector<write::Packer> packers;

    std::unique_ptr<write::Backend> backend;
    std::unique_ptr<io::File> file;
    std::unique_ptr<io::File> thread_file;  ///< The same file, for hlog's own threads; or null.
    std::unique_ptr<write::Allocator> allocator;
    write::Plan plan;
    std::vector<Rounder> rounders;
    write::Target target;
    write::RunLedger ledger;  ///< On rank 0.
    std::vector<std::unique_ptr<write::Stream>> streams;
    std::optional<write::FlushTimer> flush_timer;
    bool closed = false;
    OpenLog* kept_before = nullptr;  ///< Links the logs that a forked child has let go of.
};

}  // namespace hlog::detail

namespace hlog::write {

inline constexpr const char* forked_message =
    "this process is a fork of the one that opened the log, and cannot write to it; send the "
    "records to that process, or open another log here";

/// Collective. Writes the index and the footer, and then closes the file, even on failure.
void close(detail::OpenLog& log, const Attributes& attributes);

/// Collective. Closes the allocator, the file and the group, as far as they exist. Returns the
/// same on all ranks: the first error in doing so.
std::optional<Error> release_handles(detail::OpenLog& log);

}  // namespace hlog::write

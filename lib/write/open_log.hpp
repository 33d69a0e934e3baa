#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <hlog/converter.hpp>
#include <hlog/options.hpp>

#include "io/owner.hpp"
#include "write/backend.hpp"
#include "write/commit.hpp"
#include "write/flush_timer.hpp"
#include "write/plan.hpp"
#include "write/stream.hpp"

namespace hlog::detail {

/// One rank's share of a log that is being written. `write::open` fills it in, and from then
/// until `write::close` only the streams change, each on its own thread.
class OpenLog {
public:
    OpenLog(const std::string& name, const Schema& schema, Options chosen)
        : path(name),
          options(std::move(chosen)),
          layout(schema),
          pack(schema, layout.schema),
          source_bytes(schema.record_bytes()),
          source_key_offset(layout.keyed ? schema.key()->offset : 0) {}

    io::Owner owner;
    std::string path;
    std::string absolute_path;  ///< For use after opening, when the directory may have changed.
    std::string subject;        ///< The path and the rank, for messages.
    Options options;
    Layout layout;

    // The caller's records.
    Converter pack;
    std::size_t source_bytes;
    std::size_t source_key_offset;

    std::unique_ptr<write::Backend> backend;
    std::unique_ptr<io::File> file;
    std::unique_ptr<io::File> thread_file;  ///< The same file, for hlog's own threads; or null.
    std::unique_ptr<write::Allocator> allocator;
    write::Plan plan;
    Rounder round;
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

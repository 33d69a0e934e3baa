#pragma once

// The steps that change what a log is. Their order is what a crash relies on.

#include <cstdint>

#include "format/header.hpp"
#include "format/run.hpp"
#include "write/frame_writer.hpp"

namespace hlog::write {

/// What is needed to commit a run's start and end.
struct RunLedger {
    std::uint64_t header_bytes = 0;
    std::uint64_t generation = 0;  ///< Of the current slot.
    format::Footer footer{};       ///< Filled in as the run goes.
};

/// The size of the frame that `commit_start` writes at `ledger.footer.run_start`.
std::uint64_t run_start_bytes(const RunLedger& ledger);

/// Writes the run-start frame and then a slot that names the run as open.
void commit_start(const Target& target, RunLedger& ledger, bool sync);

/// Writes the footer at `offset`, ends the file there, and then writes a slot that names it. All
/// that the footer leads to must be synced already.
void commit_end(const Target& target, RunLedger& ledger, std::uint64_t offset, bool sync);

/// Writes a new log's headers, both slots and its first run-start frame, in one piece.
void write_preamble(const Target& target, RunLedger& ledger, const Bytes& header);

}  // namespace hlog::write

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

#include <hlog/scan.hpp>
#include <hlog/writer.hpp>

#include "analysis/copy.hpp"

namespace hlog::analysis {

/// One batch and ID in two inputs, or twice in one.
struct Repeat {
    std::uint64_t batch = 0;
    std::uint64_t id = 0;
    std::size_t first_input = 0;
    std::size_t second_input = 0;
};

/// Finds repeated IDs among any number of histories in bounded memory: it writes the IDs as a
/// scratch log, and reads that in key order.
class IdLedger {
public:
    explicit IdLedger(const std::filesystem::path& scratch);

    /// Takes the IDs of all the chunk's histories. Batches never decrease.
    void add(const Chunk& chunk, const Field& key, std::size_t input);

    /// Ends the ledger, and returns its lowest repeat.
    std::optional<Repeat> find_repeat(std::size_t memory_bytes, Meter& meter);

private:
    struct Entry {
        std::uint64_t id;
        std::uint32_t input;

        friend auto hlog_describe(Tag<Entry> /*tag*/) {
            return record(key("id", &Entry::id), field("input", &Entry::input));
        }
    };

    std::filesystem::path path_;
    Writer<Entry> writer_;
};

}  // namespace hlog::analysis

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>

#include <hlog/info.hpp>
#include <hlog/scan.hpp>
#include <hlog/writer.hpp>

#include "analysis/copy.hpp"
#include "model/id_set.hpp"

namespace hlog::analysis {

/// What an index says of some IDs.
struct IdExtent {
    std::optional<Range> range{};
    std::uint64_t most = 0;  ///< There are no more IDs than this.

    void widen(const IdExtent& more);
};

/// Finds a repeated ID among any number of histories in bounded memory. A batch whose IDs are too
/// many and too sparse for memory goes to a scratch log, which is then read in key order.
class IdLedger {
public:
    /// `batches` covers all that will be added.
    IdLedger(std::map<std::uint64_t, IdExtent> batches, std::filesystem::path scratch,
             std::size_t memory_bytes, Meter& meter);

    /// Takes the IDs of all the chunk's histories. Batches never decrease.
    void add(const Chunk& chunk, const Field& key);

    /// Call it after the last chunk.
    void end_batch();

    /// The first repeat found so far.
    [[nodiscard]] const std::optional<RepeatedId>& repeat() const { return repeat_; }

private:
    struct Entry {
        std::uint64_t id;

        friend auto hlog_describe(Tag<Entry> /*tag*/) { return record(key("id", &Entry::id)); }
    };

    void begin_batch(std::uint64_t batch);
    void search_scratch();
    void note_repeat(std::uint64_t id);

    std::map<std::uint64_t, IdExtent> batches_;
    std::filesystem::path scratch_;
    std::size_t memory_bytes_;
    Meter& meter_;
    std::optional<std::uint64_t> batch_;
    std::optional<IdCollector> in_memory_;
    std::optional<Writer<Entry>> on_disk_;
    std::optional<RepeatedId> repeat_;
};

}  // namespace hlog::analysis

#pragma once

// The payloads of the frames that start and end a run.

#include <cstdint>
#include <optional>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/options.hpp>

#include "format/bytes.hpp"
#include "format/summary.hpp"

namespace hlog::format {

inline constexpr std::uint64_t most_runs = 1 << 20;
inline constexpr std::uint64_t largest_extent = std::uint64_t{1} << 30;

/// In a run with direct writes, a kill can tear any block within this much of a writer's frames
/// from their end. In other runs it can tear only the last.
inline constexpr std::uint64_t unordered_bytes = 8 << 20;

struct RunStart {
    std::uint64_t ranks = 1;
    std::uint64_t threads = 1;
    AllocatorKind allocator = AllocatorKind::fetch_add;
    std::uint64_t extent_bytes = page_bytes;
    std::uint64_t time = 0;
    std::uint64_t first_batch = 0;
    bool rollback = false;  ///< Earlier runs lose their batches from `first_batch` on.
    bool locked = false;
    Attributes attributes{};
    Io io = Io::blocking;         ///< As it was chosen.
    bool direct_refused = false;  ///< Some writer had to go through the page cache.
    bool ramped = false;          ///< Its first extents are smaller than `extent_bytes`.

    /// The size of the extents, if all have it and were filled from their starts. Otherwise 0.
    [[nodiscard]] std::uint64_t uniform_extent_bytes() const {
        const bool has_extents =
            allocator == AllocatorKind::fetch_add || allocator == AllocatorKind::rma;
        return has_extents && !ramped ? extent_bytes : 0;
    }
};

void encode(Encoder& out, const RunStart& start);
RunStart decode_run_start(Decoder& in);

struct TornBlocks {
    std::uint64_t writer = 0;
    Range sequences{};
};

struct Footer {
    bool recovered = false;
    std::uint64_t time = 0;
    std::uint64_t run_start = 0;
    std::uint64_t previous = 0;
    std::uint64_t resume_batch = 0;
    std::optional<Entry> root{};
    std::vector<TornBlocks> torn{};
    RunStart start{};
    /// `ResumePoint::ended`. Release 1.0 left it out, and its `resume_batch` may be too high.
    std::optional<std::uint64_t> ended_batches{};
};

void encode(Encoder& out, const Footer& footer, const Layout& layout);
Footer decode_footer(Decoder& in, const Layout& layout);

}  // namespace hlog::format

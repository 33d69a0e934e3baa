#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/scan.hpp>
#include <hlog/schema.hpp>

#include "analysis/id_ledger.hpp"

namespace hlog::analysis {

/// Gives the histories of a merge new IDs. See `MergeOptions::renumber`.
class Renumbering {
public:
    /// Shifts each of `inputs` to follow the one before. If they would not fit the key's type, or
    /// none is given, it counts instead.
    explicit Renumbering(Schema schema, std::span<const IdExtent> inputs = {});

    [[nodiscard]] bool counts() const { return shifts_.empty(); }

    /// What is added to an input's IDs, modulo 2^64, unless it `counts()`.
    [[nodiscard]] std::uint64_t shift(std::size_t input) const { return shifts_[input]; }

    /// The result is valid until the next call.
    Chunk operator()(Chunk chunk, std::size_t input);

    /// Adds what was done to an output's provenance.
    void record_in(Attributes& attributes) const;

private:
    Schema schema_;
    std::vector<std::uint64_t> shifts_;
    std::uint64_t next_ = 0;
    std::vector<std::byte> records_;
    std::vector<IdRun> empty_;
};

}  // namespace hlog::analysis

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/id_parts.hpp"

namespace hlog {

/// A fixed set of IDs for each batch, in one piece of memory without pointers, so that processes
/// can share it. That memory holds a head, and then the words of each part. Thread-safe.
class IdTable {
public:
    using Words = std::vector<std::uint64_t>;

    /// How a part's words hold its IDs.
    enum class Form : std::uint64_t {  // NOLINT(performance-enum-size): leaves `Part` no padding.
        list,                          ///< Ascending.
        runs,                          ///< Ascending `IdRun`s.
        bitmap,  ///< The number of the first word, and then a bit for each ID.
    };

    /// The scattered IDs that one part has in one batch.
    struct Part {
        std::uint64_t batch = 0;
        std::uint64_t number = 0;
        Form form = Form::list;
        std::uint64_t offset = 0;  ///< In words, from the end of the head.
        std::uint64_t words = 0;
    };

    /// Packs a finished collector in the smallest form, and notes that form and size in `part`.
    static Words pack(const IdCollector& ids, Part& part);

    static Words make_head(const IdParts& dealing, std::vector<LongRun> runs,
                           std::vector<Part> parts);

    /// An empty table.
    IdTable() = default;
    explicit IdTable(std::shared_ptr<const std::byte> memory);

    [[nodiscard]] bool contains(std::uint64_t batch, std::uint64_t id) const;

private:
    std::shared_ptr<const std::byte> memory_;
    IdParts dealing_{1};
    std::span<const LongRun> runs_;
    std::span<const Part> parts_;
    const std::uint64_t* words_ = nullptr;
};

}  // namespace hlog

#pragma once

// The ways to deliver a query's answer.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <hlog/info.hpp>
#include <hlog/scan.hpp>

#include "model/message.hpp"
#include "read/query/planner.hpp"

namespace hlog::read {

/// A source of chunks that applies the query's `skip` and `limit`, and names the log in errors.
class QueryScan : public detail::ChunkSource {
public:
    QueryScan(TableSource source, const Query& query);

    const Chunk* next(std::span<std::byte> room) final;
    [[nodiscard]] std::optional<std::uint64_t> batch_with_repeats() const final;

protected:
    /// The next chunk before `skip_` and `limit_` apply, or null. It may pass over rows
    /// unread, if it takes them off `skip_`.
    virtual LoadedChunk* produce() = 0;

    /// The loader that has read the blocks so far.
    [[nodiscard]] virtual const BlockLoader& loader() const = 0;

    TableSource source_;
    const Query query_;
    std::uint64_t skip_;
    std::uint64_t limit_;
    std::span<std::byte> room_;  ///< The caller's memory for the current call of `produce`.

private:
    UntilFailure until_failure_;
};

/// All of a planner's blocks, without their extremes, in stored order.
std::vector<PlannedBlock> planned_blocks(Planner& planner);

std::unique_ptr<detail::ChunkSource> scan(const TableSource& source, const Query& query,
                                          WantedColumns columns = {});

std::unique_ptr<detail::ChunkSource> follow(const TableSource& source, const Query& query);

/// A merge of the sorted blocks by batch and key, within `query.memory_bytes`.
std::unique_ptr<detail::ChunkSource> scan_by_key(const TableSource& source, const Query& query,
                                                 WantedColumns columns);

}  // namespace hlog::read

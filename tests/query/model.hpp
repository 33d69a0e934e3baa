#pragma once

/// Random logs, written by the real writer on simulated ranks, and a brute-force model of what
/// each query on them must give.

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <hlog/reader.hpp>

#include "support/sim/random.hpp"

namespace hlog::test {

struct Row {
    std::uint32_t
        serial;  ///< Tells this row from all others. The fields after `id` follow from it.
    std::uint64_t id;
    std::array<std::int16_t, 3> u;
    float x;
};

inline auto hlog_describe(Tag<Row> /*tag*/) {
    return record(field("serial", &Row::serial), key("id", &Row::id), field("u", &Row::u),
                  field("x", &Row::x, "cm"));
}

Row make_row(std::uint64_t id, std::uint32_t serial);

/// The rows as a log holds them.
Bytes packed(const std::vector<Row>& rows);

/// A finished history, or what a query leaves of it.
struct History {
    std::uint64_t batch = 0;
    std::optional<std::uint64_t> id{};  ///< Absent if unnamed, and in a log without a key.
    std::vector<std::uint32_t> serials{};

    bool operator==(const History&) const = default;
    bool operator<(const History& other) const {
        return std::tie(batch, id, serials) < std::tie(other.batch, other.id, other.serials);
    }
};

using Histories = std::vector<History>;

Histories sorted(Histories histories);
Histories with_records(Histories histories);
std::vector<Row> rows_of(const Histories& histories);

/// What a scan of `Row`s delivers. Checks each chunk against the contract of `Chunk`.
Histories collect(const Schema& schema, Scan& scan);
Histories collect(const Reader& reader, const Query& query = {});

/// Every finished history of a log, sorted.
Histories content(const Reader& reader);

struct Recipe {
    std::uint64_t seed = 1;
    bool repeats = true;  ///< Whether an ID may occur twice in a batch.
    std::uint32_t first_serial = 0;
    std::uint64_t most_histories = 600;
};

/// A log with a random choice of ranks, threads, runs, batches, IDs, history lengths, block size,
/// compression and allocator, with or without a key, and closed or not.
class Model {
public:
    Model(const std::filesystem::path& path, const Recipe& recipe);

    [[nodiscard]] const Reader& reader() const { return *reader_; }
    [[nodiscard]] bool keyed() const { return keyed_; }

    /// Has no share, and does not ask for empty histories.
    [[nodiscard]] Query random_query(sim::Random& random) const;

    /// The finished histories that `query` selects, in its order, each with the rows that it
    /// keeps. Takes no notice of the share.
    [[nodiscard]] Histories answer(const Query& query) const;

    /// The count of finished histories that `query` stands for, where that can be known.
    [[nodiscard]] std::optional<std::uint64_t> finished(const Query& query) const;

private:
    struct Written {
        std::uint64_t run = 0;
        std::uint64_t rank = 0;
        std::uint64_t thread = 0;
        History history;
    };

    void write(const std::filesystem::path& path, const Recipe& recipe);
    void arrange_as_stored();

    bool keyed_ = true;
    std::vector<Written> written_;
    std::optional<Reader> reader_;
};

/// Calls `check` with the models of seeds 1 to `count`, and a source of choices for each.
void for_each_model(std::uint64_t count, Recipe recipe,
                    const std::function<void(const Model&, sim::Random&)>& check);

/// Names a query in a failure's message.
std::string describe(const Query& query);

}  // namespace hlog::test

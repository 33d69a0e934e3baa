#pragma once

/// The records that the fault tests write, and how they read them back.

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

namespace hlog::test {

struct Hit {
    std::uint64_t id = 0;
    std::uint32_t job = 0;  ///< Tells two attempts at one history apart.
    std::uint32_t index = 0;
    double value = 0;

    bool operator==(const Hit&) const = default;
};

inline auto hlog_describe(Tag<Hit> /*tag*/) {
    return record(key("id", &Hit::id), field("job", &Hit::job), field("index", &Hit::index),
                  field("value", &Hit::value, "MeV"));
}

/// A history's records follow from these two and its ID. Without records, `job` is 0.
struct History {
    std::uint32_t length = 0;
    std::uint32_t job = 0;

    bool operator==(const History&) const = default;
};

std::vector<Hit> hits(std::uint64_t id, History history);

/// The table of `hits`, and if `several` a second, whose records follow from the same.
TableSchemas tables_of_hits(bool several);

/// Appends a history to a log of `tables_of_hits(several)`, at once or step by step.
void append_hits(RawAppender appender, std::uint64_t id, History history, bool several,
                 bool in_steps = false);

/// A batch and an ID.
using Identity = std::pair<std::uint64_t, std::uint64_t>;

/// Finished histories, as read from a log.
struct Content {
    std::map<Identity, History> histories;
    std::map<std::uint64_t, std::uint64_t> unnamed;  ///< Their number in each batch that has any.

    /// Adds all that `scan` has to give now. Raises `std::runtime_error` at a history that is
    /// here already, or whose records are not those of `hits`.
    void take(Scan& scan);

    [[nodiscard]] std::uint64_t records() const;
    [[nodiscard]] std::uint64_t finished() const;

    bool operator==(const Content&) const = default;
};

/// Scans a whole log. Raises `std::runtime_error` too if the reader's counts then differ from it,
/// or if a history is not whole in a second table.
Content read_all(const Reader& reader);

/// "history 7 of batch 2".
std::string name(Identity identity);

}  // namespace hlog::test

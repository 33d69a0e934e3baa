#include "analysis/lineage.hpp"

#include <algorithm>
#include <utility>

#include "analysis/id_ledger.hpp"
#include "analysis/provenance.hpp"
#include "analysis/selection_text.hpp"
#include "format/checksum.hpp"
#include "io/posix_file.hpp"
#include "model/message.hpp"
#include "read/open/log_file.hpp"

namespace hlog::analysis {
namespace {

/// A short word that stands for any text.
std::string word_for(std::string_view text) {
    return std::to_string(format::checksum(std::as_bytes(std::span(text))));
}

/// Keeps of each portion what lies in `range`, on `axis` or by default on that of its IDs.
void narrow(Lineage& lineage, const std::optional<Range>& range, const std::string& axis = {}) {
    if (!range) {
        return;
    }
    Lineage kept;
    for (Portion& portion : lineage) {
        Range& own =
            portion.ranges.try_emplace(axis.empty() ? portion.id_axis : axis, *range).first->second;
        own = {std::max(own.first, range->first), std::min(own.last, range->last)};
        if (own.first <= own.last) {
            kept.push_back(std::move(portion));
        }
    }
    lineage = std::move(kept);
}

/// Where a share lies, on one scale for every number of shares.
Range range_of_share(Share share) {
    __extension__ using Wide = unsigned __int128;
    const auto start = [&](std::uint64_t index) {
        return static_cast<std::uint64_t>(Wide{UINT64_MAX} * index / share.count);
    };
    return {start(share.index), start(share.index + 1) - 1};
}

/// Keeps what `query` selects of the log that `log` stands for, which has `records` in all.
void narrow_to_query(Lineage& lineage, Query query, const std::string& log, std::uint64_t records) {
    narrow(lineage, query.history);
    narrow(lineage, query.batch, batch_axis);
    narrow(lineage, query.rank, "rank@" + word_for(log));
    // Shares and rows are counted within the rest of the query, and move as a log grows.
    const auto within = [&](const Query& rest) {
        return word_for(message(log, " ", records, " ", describe(rest)));
    };
    if (query.share.count > 1) {
        narrow(lineage, range_of_share(query.share),
               "share@" +
                   within({.history = query.history, .batch = query.batch, .rank = query.rank}));
    }
    if (query.skip != 0 || query.limit) {
        const std::uint64_t first = std::exchange(query.skip, 0);
        const std::uint64_t rows = std::exchange(query.limit, {}).value_or(UINT64_MAX);
        if (rows == 0) {
            lineage.clear();
            return;
        }
        narrow(lineage, Range{first, first + std::min(rows - 1, UINT64_MAX - first)},
               "row@" + within(query));
    }
}

/// Release 1.0 recorded no lineage, but its provenance tells most of one. This follows that back
/// to `origin`, from the log whose attributes are those that begin with `prefix`.
Lineage lineage_from_provenance(const Attributes& attributes, const std::string& prefix,
                                const std::string& origin) {
    if (auto recorded = recorded_lineage(attributes, prefix + lineage_attribute)) {
        return std::move(*recorded);
    }
    if (!attributes.contains(prefix + made_by_attribute) ||
        attributes.contains(prefix + renumbered_attribute)) {
        return {{origin}};
    }
    const auto* selection = find_attribute<std::string>(attributes, prefix + selection_attribute);
    Lineage all;
    for (std::size_t input = 0;; ++input) {
        const std::string source = prefix + source_attribute(input, "");
        const auto* path = find_attribute<std::string>(attributes, source + "path");
        const auto* records = find_attribute<std::uint64_t>(attributes, source + "records");
        if (path == nullptr || records == nullptr) {
            if (input == 0) {
                all.push_back({origin});
            }
            return all;
        }
        Lineage lineage = lineage_from_provenance(attributes, source + "attribute.", origin);
        if (selection != nullptr) {
            const bool is_origin = !attributes.contains(source + "attribute." + made_by_attribute);
            narrow_to_query(lineage, parse_selection(*selection), is_origin ? origin : *path,
                            *records);
        }
        all.insert(all.end(), lineage.begin(), lineage.end());
    }
}

/// What the log's first run took from other files. Absent if it is an original.
std::optional<Lineage> inherited_lineage(const Reader& log, const format::Header& header) {
    // hlog writes provenance at close. Any in the header was copied from another log's attributes.
    Attributes attributes = log.attributes();
    std::erase_if(attributes, [&](const auto& entry) {
        const auto copied = header.attributes.find(entry.first);
        return copied != header.attributes.end() && copied->second == entry.second;
    });
    if (auto recorded = recorded_lineage(attributes)) {
        return recorded;
    }
    if (const auto* origin = find_attribute<std::uint64_t>(attributes, origin_attribute)) {
        return lineage_from_provenance(attributes, "", std::to_string(*origin));
    }
    return std::nullopt;
}

/// The batches and the IDs of one run's blocks.
struct RunExtent {
    IdExtent batches;
    IdExtent ids;
};

}  // namespace

Lineage lineage_of(const Reader& log, const Query& query) {
    const format::Header header = with_context(log.path(), [&] {
        std::vector<Damage> known_to_the_reader;
        return read::read_header(io::PosixFile(log.path(), io::PosixFile::Access::read),
                                 known_to_the_reader);
    });
    std::map<std::uint64_t, RunExtent> extents;  // By run.
    std::uint64_t records = 0;
    log.blocks([&](const BlockInfo& block) {
        if (block.records != 0 || block.histories != 0) {
            extents[block.run].batches.widen({Range{block.batch}});
            extents[block.run].ids.widen(
                {log.schema().key() != nullptr ? block.ids : std::nullopt});
        }
        records += block.records;
    });
    const std::vector<RunInfo> runs = log.runs();
    const std::string created = std::to_string(creation_time(log));
    const std::string file_id = std::to_string(format::checksum(header.id));
    const bool intact = log.state() != State::damaged;  // Otherwise `runs` may have gaps.
    Lineage all;
    for (const auto& [run, extent] : extents) {
        Portion own{created, file_id};
        if (intact) {
            own.ranges["run"] = Range{runs.at(run).started};
        }
        Lineage lineage =
            run == 0 ? inherited_lineage(log, header).value_or(Lineage{own}) : Lineage{own};
        narrow(lineage, extent.batches.range, batch_axis);
        narrow(lineage, extent.ids.range);
        all.insert(all.end(), lineage.begin(), lineage.end());
    }
    narrow_to_query(all, query, created, records);
    return all;
}

std::string id_axis_for(std::string_view numbering) {
    return "id@" + word_for(numbering);
}

void renumber(Lineage& lineage, const std::string& id_axis, std::optional<Range> ids) {
    for (Portion& portion : lineage) {
        portion.id_axis = id_axis;
    }
    narrow(lineage, ids);
}

}  // namespace hlog::analysis

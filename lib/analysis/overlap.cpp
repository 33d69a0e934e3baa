#include "analysis/overlap.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "analysis/provenance.hpp"

namespace hlog::analysis {
namespace {

struct HeldPortion {
    std::size_t input;
    const Portion* portion;
};

/// Portions of one origin.
using Cluster = std::vector<HeldPortion>;

bool may_meet(const Portion& a, const Portion& b) {
    if (a.file_id != b.file_id && a.file_id != "-" && b.file_id != "-") {
        return false;
    }
    return std::ranges::all_of(a.ranges, [&](const auto& entry) {
        const auto other = b.ranges.find(entry.first);
        return other == b.ranges.end() || (entry.second.first <= other->second.last &&
                                           other->second.first <= entry.second.last);
    });
}

/// Cuts a cluster at the gaps on some axis that all its portions have. Empty if there is no gap.
std::vector<Cluster> split_at_gaps(Cluster& cluster) {
    const Portion& sample = *cluster.front().portion;
    for (const auto& entry : sample.ranges) {
        const std::string& axis = entry.first;
        const auto has_axis = [&](HeldPortion held) { return held.portion->ranges.contains(axis); };
        if (!std::ranges::all_of(cluster, has_axis)) {
            continue;
        }
        const auto range = [&](HeldPortion held) { return held.portion->ranges.at(axis); };
        std::ranges::stable_sort(cluster, {}, [&](HeldPortion held) { return range(held).first; });
        std::vector<Cluster> smaller;
        std::uint64_t reached = 0;
        for (const HeldPortion held : cluster) {
            if (smaller.empty() || range(held).first > reached) {
                smaller.emplace_back();
            }
            smaller.back().push_back(held);
            reached = std::max(reached, range(held).last);
        }
        if (smaller.size() > 1) {
            return smaller;
        }
    }
    return {};
}

std::optional<InputPair> compare_pairs(Cluster& cluster) {
    std::ranges::sort(cluster, {}, &HeldPortion::input);
    for (auto a = cluster.begin(); a != cluster.end(); ++a) {
        for (auto b = std::ranges::upper_bound(cluster, a->input, {}, &HeldPortion::input);
             b != cluster.end(); ++b) {
            if (may_meet(*a->portion, *b->portion)) {
                return InputPair{a->input, b->input};
            }
        }
    }
    return std::nullopt;
}

/// Splits first, so that the thousands of parts of one log are not compared pair by pair.
std::optional<InputPair> overlap_by_lineage(std::span<const Lineage> lineages) {
    std::map<std::string, Cluster> by_origin;
    for (std::size_t input = 0; input < lineages.size(); ++input) {
        for (const Portion& portion : lineages[input]) {
            by_origin[portion.origin].push_back({input, &portion});
        }
    }
    for (auto& [origin, whole] : by_origin) {
        for (std::vector<Cluster> pending{std::move(whole)}; !pending.empty();) {
            Cluster cluster = std::move(pending.back());
            pending.pop_back();
            const std::vector<Cluster> smaller = split_at_gaps(cluster);
            pending.insert(pending.end(), smaller.begin(), smaller.end());
            if (const auto pair = smaller.empty() ? compare_pairs(cluster) : std::nullopt) {
                return pair;
            }
        }
    }
    return std::nullopt;
}

/// Of the logs that it merged, release 1.0 recorded only paths and counts. An input that has such
/// a path and count, and is older than that merge, is taken for the log that went into it.
std::optional<InputPair> overlap_by_path(std::span<const Reader> inputs) {
    std::map<std::pair<std::string, std::uint64_t>, std::size_t> by_path_and_records;
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        by_path_and_records.emplace(std::pair(inputs[input].path(), inputs[input].count().records),
                                    input);
    }
    for (std::size_t merged = 0; merged < inputs.size(); ++merged) {
        const Attributes attributes = inputs[merged].attributes();
        if (attributes.contains(lineage_attribute) || attributes.contains(selection_attribute)) {
            continue;
        }
        for (std::size_t source = 0;; ++source) {
            const auto* path =
                find_attribute<std::string>(attributes, source_attribute(source, "path"));
            const auto* records =
                find_attribute<std::uint64_t>(attributes, source_attribute(source, "records"));
            if (path == nullptr || records == nullptr) {
                break;
            }
            const auto found = by_path_and_records.find({*path, *records});
            if (*records != 0 && found != by_path_and_records.end() &&
                creation_time(inputs[found->second]) < creation_time(inputs[merged])) {
                return std::minmax(merged, found->second);
            }
        }
    }
    return std::nullopt;
}

Attributes without_lineage(const Reader& log) {
    Attributes attributes = log.attributes();
    attributes.erase(lineage_attribute);
    return attributes;
}

/// Release 1.0 recorded nothing of a file that it imported. So of the inputs that look imported,
/// this compares the content, where the index shows no difference.
std::optional<InputPair> overlap_by_content(std::span<const Reader> inputs) {
    std::map<std::vector<Value>, std::vector<std::size_t>> by_count_and_bounds;
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        const Reader& log = inputs[input];
        const Attributes attributes = log.attributes();
        if ((!log.grouping_known() || attributes.contains("mcpl.source")) &&
            !attributes.contains(made_by_attribute) && log.count().records != 0) {
            std::vector<Value> summary{log.count().records};
            for (const Bounds& bounds : log.bounds()) {
                summary.insert(summary.end(), {bounds.min, bounds.max});
            }
            by_count_and_bounds[summary].push_back(input);
        }
    }
    const auto has_lineage = [&](std::size_t input) {
        return inputs[input].attributes().contains(lineage_attribute);
    };
    for (const auto& [summary, alike] : by_count_and_bounds) {
        if (alike.size() == 1 || std::ranges::all_of(alike, has_lineage)) {
            continue;
        }
        std::map<std::string, std::size_t> by_digest;
        for (const std::size_t input : alike) {
            // A limit keeps the count of histories out of the digest: two imports may differ in it.
            const std::string digest = inputs[input].digest({.limit = UINT64_MAX});
            const std::size_t first = by_digest.emplace(digest, input).first->second;
            if (first != input &&
                without_lineage(inputs[first]) == without_lineage(inputs[input])) {
                return InputPair{first, input};
            }
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<InputPair> find_overlap(std::span<const Reader> inputs,
                                      std::span<const Lineage> lineages) {
    std::optional<InputPair> pair = overlap_by_lineage(lineages);
    pair = pair ? pair : overlap_by_path(inputs);
    return pair ? pair : overlap_by_content(inputs);
}

}  // namespace hlog::analysis

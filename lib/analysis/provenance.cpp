#include "analysis/provenance.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <variant>

#include <hlog/limits.hpp>

namespace hlog::analysis {
namespace {

constexpr std::string_view own_prefix = "hlog.";

bool is_seed(std::string_view name) {
    return name == "seed" || (name.starts_with(own_prefix) && name.ends_with(".attribute.seed"));
}

/// Identifies the simulation that a log goes back to, by the time at which that opened its log.
Attribute origin_of(const Reader& reader) {
    const Attributes attributes = reader.attributes();
    if (const auto inherited = attributes.find(origin_attribute); inherited != attributes.end()) {
        return inherited->second;
    }
    const std::vector<RunInfo> runs = reader.runs();
    return runs.empty() ? Attribute(reader.path()) : Attribute(runs.front().started);
}

/// Equal for equal seeds, whichever language's types they were stored from.
Attribute comparable(const Attribute& seed) {
    if (const auto* with_sign = std::get_if<std::int64_t>(&seed)) {
        return std::to_string(static_cast<std::uint64_t>(*with_sign));
    }
    if (const auto* real = std::get_if<double>(&seed)) {
        const auto bytes = std::as_bytes(std::span(real, 1));  // A NaN would not sort.
        return Bytes(bytes.begin(), bytes.end());
    }
    const auto* whole = std::get_if<std::uint64_t>(&seed);
    return whole != nullptr ? std::to_string(*whole) : seed;
}

std::size_t encoded_bytes(const std::string& name, const Attribute& value) {
    constexpr std::size_t framing = 32;
    const auto* text = std::get_if<std::string>(&value);
    const auto* bytes = std::get_if<Bytes>(&value);
    return framing + name.size() + (text != nullptr ? text->size() : 0) +
           (bytes != nullptr ? bytes->size() : 0);
}

/// Copies an input's own attributes for as long as they fit in `room`, and its seeds in any case.
void keep_attributes(const Reader& reader, std::size_t input, const Attributes& common,
                     std::size_t room, Attributes& out) {
    std::uint64_t left_out = 0;
    for (auto& [name, value] : reader.attributes()) {
        if (common.contains(name) || name == origin_attribute) {
            continue;
        }
        const std::string new_name = source_attribute(input, "attribute." + name);
        const std::size_t bytes = encoded_bytes(new_name, value);
        if (bytes <= room || is_seed(name)) {
            room -= std::min(room, bytes);
            out[new_name] = std::move(value);
        } else {
            out[source_attribute(input, "attributes_left_out")] = ++left_out;
        }
    }
}

std::string describe(const char* what, const std::optional<Range>& range) {
    if (!range) {
        return "";
    }
    return std::string(", ") + what + ' ' + std::to_string(range->first) +
           (range->last == range->first ? "" : ".." + std::to_string(range->last));
}

}  // namespace

Attributes common_attributes(std::span<const Reader> inputs) {
    Attributes common = inputs.front().attributes();
    std::erase_if(common, [](const auto& entry) { return entry.first.starts_with(own_prefix); });
    for (const Reader& reader : inputs.subspan(1)) {
        const Attributes other = reader.attributes();
        std::erase_if(common, [&](const auto& entry) {
            const auto found = other.find(entry.first);
            return found == other.end() || found->second != entry.second;
        });
    }
    return common;
}

Attributes provenance(const std::string& made_by, std::span<const Reader> inputs,
                      const Attributes& common) {
    Attributes out{{"hlog.made_by", made_by}};
    const Attribute origin = origin_of(inputs.front());
    if (std::all_of(inputs.begin(), inputs.end(),
                    [&](const Reader& reader) { return origin_of(reader) == origin; })) {
        out[origin_attribute] = origin;
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Counts counts = inputs[i].count();
        out[source_attribute(i, "path")] = inputs[i].path();
        out[source_attribute(i, "state")] = std::string(to_string(inputs[i].state()));
        out[source_attribute(i, "records")] = counts.records;
        if (counts.histories) {
            out[source_attribute(i, "histories")] = *counts.histories;
        }
        keep_attributes(inputs[i], i, common, limits::attribute_bytes / 2 / inputs.size(), out);
    }
    return out;
}

std::string source_attribute(std::size_t input, const std::string& fact) {
    return "hlog.source." + std::to_string(input) + '.' + fact;
}

std::string describe(const Query& query) {
    std::string text = describe("history", query.history) + describe("batch", query.batch) +
                       describe("rank", query.rank);
    if (query.share.count != 1) {
        text += ", share " + std::to_string(query.share.index) + " of " +
                std::to_string(query.share.count);
    }
    text += query.where.empty() ? "" : ", where " + query.where;
    text += query.order == Order::key ? ", ordered" : "";
    text += query.skip == 0 ? "" : ", skip " + std::to_string(query.skip);
    text += query.limit ? ", limit " + std::to_string(*query.limit) : "";
    return text.empty() ? "all" : text.substr(2);
}

void refuse_repeated_seeds(std::span<const Reader> inputs, bool ids_tell_apart) {
    std::map<Attribute, const Reader*> owners;
    for (const Reader& reader : inputs) {
        for (const auto& [name, value] : reader.attributes()) {
            if (!is_seed(name)) {
                continue;
            }
            const auto& [seed, owner] = *owners.emplace(comparable(value), &reader).first;
            if (owner == &reader || (ids_tell_apart && origin_of(*owner) == origin_of(reader))) {
                continue;
            }
            const auto* text = std::get_if<std::string>(&seed);
            throw Error(ErrorCode::mismatch,
                        owner->path() + " and " + reader.path() + " have the same seed" +
                            (text != nullptr ? " " + *text : "") +
                            ", so they may hold the same histories; if they are independent, use "
                            "--allow-same-seed");
        }
    }
}

}  // namespace hlog::analysis

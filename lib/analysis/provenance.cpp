#include "analysis/provenance.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <variant>

#include <hlog/limits.hpp>

#include "analysis/lineage.hpp"
#include "analysis/stat_sums.hpp"
#include "model/message.hpp"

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

/// A whole number as an int64 if it is negative and as a uint64 if not, whichever type it was
/// stored from. Anything else as it is.
Attribute with_plain_type(const Attribute& value) {
    if (const auto* with_sign = std::get_if<std::int64_t>(&value)) {
        return *with_sign < 0 ? value : Attribute(static_cast<std::uint64_t>(*with_sign));
    }
    const auto* real = std::get_if<double>(&value);
    if (real == nullptr || *real != std::floor(*real) || *real < -0x1p63 || *real >= 0x1p64) {
        return value;
    }
    return *real < 0 ? Attribute(static_cast<std::int64_t>(*real))
                     : Attribute(static_cast<std::uint64_t>(*real));
}

/// Numbers compare by value, whatever their types, and a NaN equals itself.
bool attributes_agree(const Attribute& a, const Attribute& b) {
    const auto* const x = std::get_if<double>(&a);
    const auto* const y = std::get_if<double>(&b);
    return with_plain_type(a) == with_plain_type(b) ||
           (x != nullptr && y != nullptr && std::isnan(*x) && std::isnan(*y));
}

/// Equal for equal seeds, whichever language's types they were stored from.
Attribute comparable(const Attribute& stored) {
    const Attribute seed = with_plain_type(stored);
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
    for (auto& [name, value] : attributes_and_earlier_seeds(reader)) {
        if (common.contains(name) || name == origin_attribute || name == lineage_attribute) {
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

}  // namespace

Attributes attributes_and_earlier_seeds(const Reader& log) {
    Attributes attributes = log.attributes();
    const std::vector<RunInfo> runs = log.runs();
    for (std::size_t run = 0; run < runs.size(); ++run) {
        for (const auto& [name, value] : runs[run].replaced) {
            if (is_seed(name)) {
                std::string new_name = message("hlog.before_run.", run, ".attribute.", name);
                // An imported log may have that name already, from the log that was exported.
                while (!attributes.try_emplace(new_name, value).second) {
                    new_name = message("hlog.before_run.", run, ".attribute.", new_name);
                }
            }
        }
    }
    return attributes;
}

std::uint64_t creation_time(const Reader& log) {
    const std::vector<RunInfo> runs = log.runs();
    return runs.empty() ? 0 : runs.front().started;
}

Attributes common_attributes(std::span<const Reader> inputs) {
    Attributes common = inputs.front().attributes();
    std::erase_if(common, [](const auto& entry) {
        return entry.first.starts_with(own_prefix) || stat_sum_in(entry.first, entry.second);
    });
    for (const Reader& reader : inputs.subspan(1)) {
        const Attributes other = reader.attributes();
        std::erase_if(common, [&](const auto& entry) {
            const auto found = other.find(entry.first);
            return found == other.end() || !attributes_agree(found->second, entry.second);
        });
    }
    return common;
}

std::vector<std::string> differing_attributes(std::span<const Reader> inputs,
                                              const Attributes& common) {
    std::set<std::string> names;
    for (const Reader& reader : inputs) {
        for (const auto& [name, value] : reader.attributes()) {
            if (!common.contains(name) && !name.starts_with(own_prefix) && !is_seed(name) &&
                !stat_sum_in(name, value)) {
                names.insert(name);
            }
        }
    }
    return {names.begin(), names.end()};
}

Attributes provenance(const std::string& made_by, std::span<const Reader> inputs,
                      const Attributes& common) {
    Attributes out{{made_by_attribute, made_by}};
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

void refuse_repeated_seeds(std::span<const Reader> inputs, bool parts_pass) {
    std::map<Attribute, const Reader*> owners;
    for (const Reader& reader : inputs) {
        for (const auto& [name, value] : attributes_and_earlier_seeds(reader)) {
            if (!is_seed(name)) {
                continue;
            }
            const auto& [seed, owner] = *owners.emplace(comparable(value), &reader).first;
            if (owner == &reader || (parts_pass && origin_of(*owner) == origin_of(reader))) {
                continue;
            }
            const auto* text = std::get_if<std::string>(&seed);
            raise(ErrorCode::mismatch,
                  owner->path() + " and " + reader.path() + " have the same seed" +
                      (text != nullptr ? " " + *text : "") +
                      ", so they may hold the same histories; if they are independent, use "
                      "--allow-same-seed");
        }
    }
}

}  // namespace hlog::analysis

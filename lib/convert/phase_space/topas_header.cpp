#include "convert/phase_space/topas_header.hpp"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include <hlog/limits.hpp>

#include "convert/particle_codes.hpp"
#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert::phase_space {

namespace {

/// How a binary header names a column's type.
constexpr std::tuple<std::string_view, Type, std::size_t> topas_types[] = {
    {"f4", Type::float32, 4}, {"f8", Type::float64, 8}, {"i4", Type::int32, 4},
    {"i1", Type::int8, 1},    {"b1", Type::uint8, 1},
};

constexpr std::pair<std::string_view, std::string_view> standard_columns[] = {
    {"f4", "Position X"},
    {"f4", "Position Y"},
    {"f4", "Position Z"},
    {"f4", "Direction Cosine X"},
    {"f4", "Direction Cosine Y"},
    {"f4", "Energy"},
    {"f4", "Weight"},
    {"i4", "Particle Type"},
    {"b1", "Negative Z Cosine Flag"},
    {"b1", "New History Flag"},
};

/// The words of `text` in lower case, with underscores between.
std::string snake_case(std::string_view text) {
    std::string words = lower_case(text);
    std::ranges::replace_if(
        words, [](char at) { return (at < 'a' || at > 'z') && (at < '0' || at > '9'); }, ' ');
    std::string joined;
    for (const std::string_view word : split(words)) {
        joined += message(joined.empty() ? "" : "_", word);
    }
    return joined;
}

bool holds_integers(std::string_view name) {
    return name == "particle_type" || name.ends_with("_id") || name.starts_with("seed_part_");
}

/// Old releases give a column's first and last byte, as "28-31", and no type.
std::string type_of_bytes(std::string_view key, std::string_view name) {
    const std::vector<std::string_view> ends = split(key, "- \t");
    if (ends.size() != 2) {
        return "";
    }
    const auto first = parse_number<std::uint32_t>(ends[0]);
    const auto last = parse_number<std::uint32_t>(ends[1]);
    if (!first || !last) {
        return "";
    }
    return message(*first == *last ? "b" : holds_integers(name) ? "i" : "f", *last - *first + 1);
}

void set_claim(std::optional<Claim>& claim, Claim value) {
    if (claim && claim->count != value.count) {
        refuse_content("the header gives both ", claim->count, " and ", value.count, " for ",
                       value.name);
    }
    claim = std::move(value);
}

}  // namespace

TopasHeader::TopasHeader(const std::vector<std::string>& lines) {
    bool has_list = false;
    for (const std::string_view line : lines) {
        const std::size_t colon = std::min(line.find_first_of(":="), line.size());
        const std::string_view key = trimmed(line.substr(0, colon));
        const std::string_view value = trimmed(line.substr(std::min(colon + 1, line.size())));
        const std::string words = snake_case(key);
        if (line.empty() || line.starts_with('#')) {
            continue;
        }
        if (words == "topas_binary_phase_space" && columns.empty()) {
            binary = true;
        } else if (words.starts_with("columns_of_data") ||
                   words.starts_with("byte_order_of_each")) {
            if (!columns.empty()) {
                refuse_content("the header has two lists of columns");
            }
            binary = words.starts_with("byte");
            has_list = true;
        } else if (words.starts_with("number_of_")) {
            add_count(key, value);
        } else if (has_list) {
            add_column(lower_case(key), value);
        }
    }
    if (has_list && columns.empty()) {
        refuse_content("the header's list of columns has no line such as ", binary ? "'f4" : "'1",
                       ": Position X [cm]'");
    }
    // TOPAS's source does not read the list, so the headers that people write for it may have none.
    if (columns.empty()) {
        for (const auto& [type, title] : standard_columns) {
            add_column(binary ? std::string(type) : std::to_string(columns.size() + 1), title);
        }
    }
}

void TopasHeader::add_column(const std::string& key, std::string_view title) {
    // A unit is in round or square brackets, depending on the release.
    const std::size_t bracket = std::min(title.find_first_of("(["), title.size());
    Field field{.name = snake_case(title.substr(0, bracket))};
    if (const auto inside = split(title.substr(bracket), "()[]"); !inside.empty()) {
        field.unit = trimmed(inside.back());
    }
    // The flags' titles are whole sentences, which people shorten.
    const auto mentions = [&](const char* word) {
        return field.name.find(word) != std::string::npos;
    };
    if (mentions("flag") && (mentions("negative") || mentions("history"))) {
        field.name = mentions("negative") ? "negative_z_cosine_flag" : "new_history_flag";
    }
    if (binary) {
        const std::string old = type_of_bytes(key, field.name);
        const std::string& type = old.empty() ? key : old;
        if (type.size() < 2 || type.find_first_not_of("0123456789", 1) != std::string::npos) {
            return;
        }
        const auto* const known = std::ranges::find_if(
            topas_types, [&](const auto& entry) { return std::get<0>(entry) == type; });
        if (known == std::end(topas_types)) {
            raise(ErrorCode::unsupported, "the column ", in_quotes(title), " has the unknown type ",
                  in_quotes(type));
        }
        std::tie(std::ignore, field.type, field.size) = *known;
    } else {
        const std::optional<std::size_t> number = parse_number<std::size_t>(key);
        if (!number) {
            return;
        }
        if (*number != columns.size() + 1) {
            refuse_content("the header lists column ", *number, " where ", columns.size() + 1,
                           " is due");
        }
        field.type = holds_integers(field.name) ? Type::int32 : Type::float64;
    }
    if (columns.size() == limits::fields) {
        raise(ErrorCode::limit, "its header is past the limit of ", limits::fields, " columns");
    }
    columns.push_back({std::string(title), std::move(field)});
}

void TopasHeader::add_count(std::string_view name, std::string_view value) {
    const auto claim = [&] {
        return Claim{in_quotes(name), count_in(value, "the header's " + in_quotes(name))};
    };
    const std::string words = snake_case(name);
    if (words == "number_of_original_histories") {
        set_claim(histories, claim());
    } else if (words == "number_of_original_histories_that_reached_phase_space") {
        set_claim(histories_with_particles, claim());
    } else if (words == "number_of_scored_particles") {
        set_claim(particles, claim());
    } else if (words == "number_of_bytes_per_particle") {
        set_claim(record_bytes, claim());
    } else if (const std::vector<std::string_view> parts = split(name); parts.size() == 3) {
        // An optical photon's code depends on the release of Geant4.
        if (const auto code = pdg_code_of(parts[2]); code && *code != -pdg::photon) {
            particles_by_code[*code] = claim();
        }
    }
}

}  // namespace hlog::convert::phase_space

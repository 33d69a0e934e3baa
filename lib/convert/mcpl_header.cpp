#include "convert/mcpl_header.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <set>
#include <type_traits>

#include "analysis/stat_sums.hpp"
#include "convert/mcpl_file.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

namespace names = mcpl_attribute;

using analysis::stat_sum_comment;
using analysis::StatSum;

// The keys of stat:sum values.
constexpr std::string_view histories_stat = "hlog_histories";
constexpr std::string_view particles_stat = "hlog_particles";
/// The number of primaries, from OpenMC and from McStas.
constexpr std::array<std::string_view, 2> primaries_stats = {"openmc_np1", "initial_ray_count"};

/// In the order of the types of `Attribute`.
constexpr std::array<std::string_view, 5> blob_prefixes = {
    "hlog.int64.", "hlog.uint64.", "hlog.float64.", "hlog.text.", "hlog.bytes."};

Bytes bytes_of(std::string_view text) {
    const auto bytes = std::as_bytes(std::span(text));
    return {bytes.begin(), bytes.end()};
}

std::string blob_of(const Attribute& attribute) {
    return std::visit(
        []<class T>(const T& value) {
            if constexpr (std::is_arithmetic_v<T>) {
                char text[32];
                return std::string(text, std::to_chars(text, std::end(text), value).ptr);
            } else {
                return std::string(reinterpret_cast<const char*>(value.data()), value.size());
            }
        },
        attribute);
}

/// The inverse of `blob_of`, for the type at this index.
std::optional<Attribute> attribute_of(std::size_t type, std::string_view blob) {
    switch (type) {
        case 0:
            return parse_number<std::int64_t>(blob);
        case 1:
            return parse_number<std::uint64_t>(blob);
        case 2:
            return parse_number<double>(blob);
        case 3:
            return std::string(blob);
        default:
            return bytes_of(blob);
    }
}

void read_blob(const std::string& key, std::string_view blob, Attributes& attributes) {
    for (std::size_t type = 0; type < blob_prefixes.size(); ++type) {
        if (key.starts_with(blob_prefixes[type])) {
            if (std::optional<Attribute> value = attribute_of(type, blob)) {
                attributes.emplace(key.substr(blob_prefixes[type].size()), std::move(*value));
                return;
            }
        }
    }
    attributes[std::string(names::blob) + key] = bytes_of(blob);
}

/// The value of a stat:sum comment, if it is a whole number. mcpltool writes a count back as a real
/// number when it merges files.
std::optional<std::uint64_t> count_in(const std::string& comment) {
    if (const auto exact =
            parse_number<std::uint64_t>(comment.substr(comment.find_last_of(": ") + 1))) {
        return exact;
    }
    const double real = analysis::parse_stat_sum(comment).value_or(StatSum{}).value.value_or(-1);
    if (real >= 0 && real < 0x1p64 && real == std::floor(real)) {
        return static_cast<std::uint64_t>(real);
    }
    return std::nullopt;
}

/// What the stat:sum values of other programs say of the number of histories.
struct Primaries {
    std::string source;  ///< Their names, or empty if the header has none.
    /// Absent unless they all give one whole number, which can be that of the file's primaries.
    std::optional<std::uint64_t> count{};
};

Primaries primaries_in(const Attributes& attributes, std::uint64_t particles) {
    Primaries primaries;
    std::set<std::optional<std::uint64_t>> counts;
    for (const auto& [name, value] : attributes) {
        const std::optional<StatSum> sum = analysis::stat_sum_in(name, value);
        if (sum && std::ranges::count(primaries_stats, sum->key) != 0) {
            primaries.source += (counts.empty() ? "stat:sum:" : " and stat:sum:") + sum->key;
            counts.insert(count_in(std::get<std::string>(value)));
        }
    }
    if (counts.size() == 1 && (particles == 0 || *counts.begin() != 0U)) {
        primaries.count = *counts.begin();
    }
    return primaries;
}

void read_comments(mcpl_file_t file, Description& description) {
    const auto note = [&](const std::string& text) {
        description.notes.push_back(description.name + ": " + text);
    };
    std::size_t kept = 0;
    bool from_hlog = false;
    std::optional<std::uint64_t> written;  // The particles that an export wrote.
    for (unsigned index = 0; index < mcpl_hdr_ncomments(file); ++index) {
        const std::string comment = mcpl_hdr_comment(file, index);
        const std::string key = analysis::parse_stat_sum(comment).value_or(StatSum{}).key;
        if (key == histories_stat) {
            from_hlog = true;
            description.histories = count_in(comment);
        } else if (key == particles_stat) {
            written = count_in(comment);
        } else {
            description.attributes[std::string(names::comment) + std::to_string(kept++)] = comment;
        }
    }
    const std::uint64_t particles = mcpl_hdr_nparticles(file);
    if (written && *written < particles) {
        // MCPL 1 merges files without adding up their stat:sum values.
        description.histories.reset();
        for (auto& [name, value] : description.attributes) {
            if (const std::optional<StatSum> sum = analysis::stat_sum_in(name, value)) {
                value = stat_sum_comment(sum->key);
            }
        }
        note(
            "its count of histories and its stat:sum values are left out, as particles were "
            "added after it was written");
    } else if (written && *written > particles && description.histories) {
        note(
            "it has lost particles since it was written; its count of histories still holds if "
            "they were chosen by value, and otherwise needs --histories");
    }
    if (const Primaries primaries = primaries_in(description.attributes, particles);
        !from_hlog && !primaries.source.empty()) {
        description.histories = primaries.count;
        note(primaries.count ? primaries.source + " gives the number of histories, " +
                                   std::to_string(*primaries.count)
                             : "no number of histories follows from " + primaries.source);
    }
}

/// The seed, and what hlog records of where a log came from. mcpltool merges only files whose
/// headers are the same but for their stat:sum values.
bool tells_runs_apart(const std::string& attribute) {
    return attribute == "seed" ||
           (attribute.starts_with("hlog.") && attribute != precision_attribute);
}

/// MCPL would cut anything else short, silently.
bool fits_mcpl_string(const std::string& text) {
    return text.size() <= UINT16_MAX && text.find('\0') == std::string::npos;
}

}  // namespace

void read_mcpl_header(mcpl_file_t file, Description& description) {
    Attributes& attributes = description.attributes;
    attributes[names::source] = std::string(mcpl_hdr_srcname(file));
    read_comments(file, description);
    for (int index = 0; index < mcpl_hdr_nblobs(file); ++index) {
        const char* key = mcpl_hdr_blobkeys(file)[index];
        std::uint32_t bytes = 0;
        const char* data = nullptr;
        mcpl_hdr_blob(file, key, &bytes, &data);
        read_blob(key, {data, bytes}, attributes);
    }
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::int64_t>>{
             {names::single_precision, mcpl_hdr_has_doubleprec(file) == 0},
             {names::polarisation, mcpl_hdr_has_polarisation(file) != 0},
             {names::userflags, mcpl_hdr_has_userflags(file) != 0},
             {names::universal_pdgcode, mcpl_hdr_universal_pdgcode(file)}}) {
        if (value != 0) {
            attributes[name] = value;
        }
    }
    if (mcpl_hdr_universal_weight(file) != 0) {
        attributes[names::universal_weight] = mcpl_hdr_universal_weight(file);
    }
}

void write_mcpl_header(mcpl_outfile_t file, Export& job) {
    Attributes attributes = job.attributes();
    if (attributes.contains("seed")) {
        job.note("the seed is left out, so that mcpltool can merge the runs of several seeds");
    }
    std::erase_if(attributes, [](const auto& entry) { return tells_runs_apart(entry.first); });
    std::map<std::uint64_t, std::string> comments;
    mcpl_hdr_set_srcname(file, "hlog");
    for (const auto& [name, value] : attributes) {
        const std::string text = blob_of(value);
        const auto comment = name.starts_with(names::comment)
                                 ? parse_number<std::uint64_t>(name.substr(names::comment.size()))
                                 : std::nullopt;
        const std::string key = name.starts_with(names::blob)
                                    ? name.substr(names::blob.size())
                                    : std::string(blob_prefixes[value.index()]) + name;
        if (!fits_mcpl_string(comment || name == names::source ? text : key)) {
            job.note("attribute " + in_quotes(name) + " is left out: MCPL cannot hold it");
        } else if (name == names::source) {
            mcpl_hdr_set_srcname(file, text.c_str());
        } else if (comment) {
            comments[*comment] = text;
        } else if (std::count(names::options.begin(), names::options.end(), name) == 0) {
            mcpl_hdr_add_data(file, key.c_str(), text.size(), text.data());
        }
    }
    for (const auto& [number, comment] : comments) {
        mcpl_hdr_add_comment(file, comment.c_str());
    }
    // With no comment of ours, mcpltool can still merge the file with others from its program.
    const Counts counts = job.outcome().counts;
    if (counts.histories && counts.histories != primaries_in(attributes, counts.records).count) {
        mcpl_hdr_add_comment(
            file, stat_sum_comment(histories_stat, std::to_string(*counts.histories)).c_str());
        mcpl_hdr_add_comment(
            file, stat_sum_comment(particles_stat, std::to_string(counts.records)).c_str());
    }
}

}  // namespace hlog::convert

#include "convert/mcpl_header.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <type_traits>

#include "convert/mcpl_file.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

namespace names = mcpl_attribute;

constexpr std::string_view stat_sum = "stat:sum:";
constexpr std::string_view histories_stat = "stat:sum:hlog_histories:";
constexpr std::string_view particles_stat = "stat:sum:hlog_particles:";
constexpr std::size_t stat_width = 24;  // Of the value, exactly.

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

/// mcpltool writes a count back as a real number when it merges files, and -1 if it is unknown.
std::optional<std::uint64_t> count_in(const std::string& comment) {
    const std::string value = comment.substr(comment.find_last_of(": ") + 1);
    if (const auto exact = parse_number<std::uint64_t>(value)) {
        return exact;
    }
    const double real = parse_number<double>(value).value_or(-1);
    if (real >= 0 && real < 0x1p64 && real == std::floor(real)) {
        return static_cast<std::uint64_t>(real);
    }
    return std::nullopt;
}

void read_comments(mcpl_file_t file, Description& description) {
    std::size_t kept = 0;
    bool grew = false;
    for (unsigned index = 0; index < mcpl_hdr_ncomments(file); ++index) {
        const std::string comment = mcpl_hdr_comment(file, index);
        if (comment.starts_with(histories_stat)) {
            description.histories = count_in(comment);
        } else if (comment.starts_with(particles_stat)) {
            grew = count_in(comment).value_or(UINT64_MAX) < mcpl_hdr_nparticles(file);
        } else {
            description.attributes[std::string(names::comment) + std::to_string(kept++)] = comment;
        }
    }
    // MCPL 1 merges files without adding up their stat:sum values.
    if (grew) {
        description.histories.reset();
        description.notes.push_back(description.name +
                                    ": its count of histories is left out, as particles were "
                                    "added after it was written");
    }
}

std::string stat_comment(std::string_view start, const std::string& value) {
    return std::string(start) + std::string(stat_width - value.size(), ' ') + value;
}

/// A stat:sum value describes all the primaries of the imported file. As in MCPL's own tools, it
/// survives a filter on the particles' values, but no other cut, and no unknown treatment.
bool stat_sums_hold(const Export& job, const Attributes& attributes) {
    const Query& query = job.options().query;
    return !query.history && !query.batch && !query.rank && query.share.count == 1 &&
           query.skip == 0 && !query.limit && job.log().state() == State::closed &&
           !attributes.contains("hlog.made_by");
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
    const Attributes attributes = job.log().attributes();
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
    for (auto& [number, comment] : comments) {
        if (comment.starts_with(stat_sum) && !stat_sums_hold(job, attributes)) {
            const std::string start = comment.substr(0, comment.rfind(':') + 1);
            job.note(start + " is marked unknown (-1), as these may not be all of its primaries");
            comment = stat_comment(start, "-1");
        }
        mcpl_hdr_add_comment(file, comment.c_str());
    }
    if (const std::optional<std::uint64_t> histories = job.outcome().counts.histories) {
        mcpl_hdr_add_comment(file,
                             stat_comment(histories_stat, std::to_string(*histories)).c_str());
        const std::string particles = std::to_string(job.outcome().counts.records);
        mcpl_hdr_add_comment(file, stat_comment(particles_stat, particles).c_str());
    }
}

}  // namespace hlog::convert

#include "analysis/stat_sums.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "analysis/provenance.hpp"
#include "model/message.hpp"

namespace hlog::analysis {
namespace {

constexpr std::string_view stat_sum_prefix = "stat:sum:";
constexpr std::size_t stat_sum_width = 24;  // Of the value, exactly.

/// Marks a log made from others whose values are its own. Release 1.0 copied them unchanged.
constexpr const char* updated_attribute = "hlog.stat_sums_updated";

/// Whether a log holds just the primaries that its values describe.
bool stat_sums_hold(const Reader& log, const Attributes& attributes) {
    return log.state() == State::closed && log.runs().size() == 1 &&
           (!attributes.contains(made_by_attribute) || attributes.contains(updated_attribute));
}

std::string unknown_note(const std::string& key, const std::string& reason) {
    return message(stat_sum_prefix, key, " is marked unknown (-1), as ", reason);
}

std::string exact_decimal(double value) {
    std::array<char, stat_sum_width> text{};
    char* const start = text.data();
    return {start,
            std::to_chars(start, start + text.size(), value, std::chars_format::general, 17).ptr};
}

}  // namespace

std::optional<StatSum> parse_stat_sum(std::string_view comment) {
    const std::size_t colon = comment.find(':', stat_sum_prefix.size());
    if (!comment.starts_with(stat_sum_prefix) || colon == std::string_view::npos) {
        return std::nullopt;
    }
    StatSum sum{
        std::string(comment.substr(stat_sum_prefix.size(), colon - stat_sum_prefix.size()))};
    // Blanks may pad either end.
    std::string_view text = comment.substr(0, comment.find_last_not_of(' ') + 1).substr(colon + 1);
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" +")));
    double value = -1;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr == end && value >= 0 && std::isfinite(value)) {
        sum.value = value;
    }
    return sum;
}

std::optional<StatSum> stat_sum_in(const std::string& name, const Attribute& value) {
    const auto* comment = std::get_if<std::string>(&value);
    return comment != nullptr && name.starts_with(mcpl_comment_prefix) ? parse_stat_sum(*comment)
                                                                       : std::nullopt;
}

std::string stat_sum_comment(std::string_view key, const std::string& value) {
    return message(stat_sum_prefix, key, ":", std::string(stat_sum_width - value.size(), ' '),
                   value);
}

Attributes selected_stat_sums(const Reader& log, const Query& query,
                              std::vector<std::string>& notes) {
    const Attributes attributes = log.attributes();
    const bool hold = !query.history && !query.batch && !query.rank && query.share.count == 1 &&
                      query.skip == 0 && !query.limit && stat_sums_hold(log, attributes);
    Attributes out;
    for (const auto& [name, value] : attributes) {
        if (const std::optional<StatSum> sum = stat_sum_in(name, value)) {
            out[name] = hold ? value : stat_sum_comment(sum->key);
            if (!hold && sum->value) {
                notes.push_back(unknown_note(sum->key, "these may not be just its primaries"));
            }
        }
    }
    return out;
}

Attributes added_stat_sums(std::span<const Reader> inputs, const Attributes& taken,
                           std::vector<std::string>& notes) {
    struct Total {
        std::string name;  ///< Of the attribute in the first input that has it.
        double value = 0;
        std::size_t inputs = 0;  ///< So many of the first inputs each gave it a value.
    };
    std::map<std::string, Total> totals;  // By key.
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        const Attributes attributes = inputs[input].attributes();
        const bool hold = stat_sums_hold(inputs[input], attributes);
        for (const auto& [name, value] : attributes) {
            if (const std::optional<StatSum> sum = stat_sum_in(name, value)) {
                Total& total = totals.try_emplace(sum->key, Total{name}).first->second;
                if (hold && sum->value && total.inputs == input) {
                    total.value += *sum->value;
                    ++total.inputs;
                }
            }
        }
    }
    Attributes out;
    std::size_t spare = 0;
    for (auto& [key, total] : totals) {
        while (taken.contains(total.name) || out.contains(total.name)) {
            total.name = message(mcpl_comment_prefix, spare++);
        }
        if (total.inputs == inputs.size() && std::isfinite(total.value)) {
            out[total.name] = stat_sum_comment(key, exact_decimal(total.value));
        } else {
            out[total.name] = stat_sum_comment(key);
            notes.push_back(unknown_note(
                key, total.inputs == inputs.size()
                         ? "the sum is too large"
                         : "its value for " + inputs[total.inputs].path() + " is not known"));
        }
    }
    return out;
}

void record_stat_sums(const Attributes& sums, Attributes& provenance) {
    if (!sums.empty()) {
        provenance.insert(sums.begin(), sums.end());
        provenance[updated_attribute] = std::uint64_t{1};
    }
}

}  // namespace hlog::analysis

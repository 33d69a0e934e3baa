// A lineage as the text of an attribute. Each portion is a line: its three strings, then the axis,
// first and last of each range.

#include <locale>
#include <sstream>
#include <utility>

#include <hlog/limits.hpp>

#include "analysis/lineage.hpp"
#include "analysis/provenance.hpp"
#include "model/message.hpp"

namespace hlog::analysis {

void record_lineage(const Lineage& lineage, Attributes& attributes,
                    std::vector<std::string>& notes) {
    std::string text;
    for (const Portion& portion : lineage) {
        text += message(text.empty() ? "" : "\n", portion.origin, " ", portion.file_id, " ",
                        portion.id_axis);
        for (const auto& [axis, range] : portion.ranges) {
            text += message(" ", axis, " ", range.first, " ", range.last);
        }
    }
    if (text.size() <= limits::attribute_bytes / 4) {
        attributes[lineage_attribute] = std::move(text);
    } else {
        notes.emplace_back(
            "the output goes back to too many logs to list them, so a later merge cannot tell "
            "whether another input holds the same histories");
    }
}

std::optional<Lineage> recorded_lineage(const Attributes& attributes, const std::string& name) {
    const auto* text = find_attribute<std::string>(attributes, name);
    if (text == nullptr) {
        return std::nullopt;
    }
    Lineage lineage;
    std::istringstream lines(*text);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        words.imbue(std::locale::classic());
        Portion& portion = lineage.emplace_back();
        if (!(words >> portion.origin >> portion.file_id >> portion.id_axis)) {
            return std::nullopt;
        }
        for (std::string axis; words >> axis;) {
            Range& range = portion.ranges[axis];
            if (!(words >> range.first >> range.last) || range.first > range.last) {
                return std::nullopt;
            }
        }
    }
    return lineage;
}

}  // namespace hlog::analysis

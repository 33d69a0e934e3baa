#include "hlogdoctor/finding.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include <fmt/format.h>

#include "common/text.hpp"

namespace hlog::doctor {

namespace {

constexpr std::string_view marker = "hlogdoctor-finding ";
constexpr std::array<std::string_view, 11> verdict_names{"begun",   "working", "detail",  "advice",
                                                         "ok",      "limited", "skipped", "failed",
                                                         "aborted", "hung",    "untried"};

}  // namespace

std::string_view to_string(Verdict verdict) {
    return verdict_names.at(static_cast<std::size_t>(verdict));
}

std::string encode(const Finding& finding) {
    return fmt::format("{}{} {} {}\n", marker, finding.probe, to_string(finding.verdict),
                       tool::terminal_safe(finding.text));
}

std::optional<Finding> decode(std::string_view line) {
    const std::size_t at = line.find(marker);
    if (at == std::string_view::npos) {
        return std::nullopt;
    }
    std::istringstream words{std::string(line.substr(at + marker.size()))};
    Finding finding;
    std::string verdict;
    std::getline(words >> finding.probe >> verdict >> std::ws, finding.text);
    const auto* name = std::find(verdict_names.begin(), verdict_names.end(), verdict);
    if (name == verdict_names.end()) {
        return std::nullopt;
    }
    finding.verdict = static_cast<Verdict>(name - verdict_names.begin());
    return finding;
}

}  // namespace hlog::doctor

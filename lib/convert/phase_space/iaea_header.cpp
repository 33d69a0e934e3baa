#include "convert/phase_space/iaea_header.hpp"

#include <algorithm>
#include <utility>

#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert::phase_space {

namespace {

/// The lines without what lies between "/*" and "*/", and apart from what follows "//".
std::vector<IaeaHeader::Line> without_comments(const std::vector<std::string>& lines) {
    std::string all;
    for (const std::string& line : lines) {
        all += line + '\n';
    }
    const std::size_t last_close = all.rfind("*/");
    std::vector<IaeaHeader::Line> result(1);
    for (std::size_t at = 0; at < all.size(); ++at) {
        const std::string_view rest = std::string_view(all).substr(at);
        std::string& text = result.back().text;
        // A "/*" within a word is a path's, as in "data/*.phsp".
        const bool in_word = !text.empty() &&
                             white_space.find(text.back()) == std::string_view::npos &&
                             (text.back() < '0' || text.back() > '9') && text.back() != ':';
        if (rest.starts_with("/*") && !in_word && last_close != std::string::npos &&
            last_close > at + 1) {
            at += rest.find("*/", 2) + 1;
        } else if (rest.starts_with("//") && !text.ends_with("http:") &&
                   !text.ends_with("https:")) {
            result.back().comment = rest.substr(2, rest.find('\n') - 2);
            at += rest.find('\n') - 1;
        } else if (rest.starts_with('\n')) {
            result.emplace_back();
        } else {
            text += rest.front();
        }
    }
    return result;
}

}  // namespace

std::string_view IaeaHeader::Line::number() const {
    const std::string_view all = text;
    const std::string_view first = all.substr(0, all.find_first_of(white_space));
    const std::string_view rest = trimmed(all.substr(first.size()));
    // "50 000" and "5 million" are not 50 and 5.
    const std::string word = lower_case(rest);
    return rest.empty() || word == "cm" || word == "bytes" || rest.starts_with('#') ||
                   rest.starts_with('!')
               ? first
               : all;
}

IaeaHeader::IaeaHeader(const std::vector<std::string>& lines) {
    std::vector<Line>* block = nullptr;
    for (Line& line : without_comments(lines)) {
        std::string_view text = trimmed(line.text);
        if (text.starts_with('$')) {
            const std::size_t colon = text.find(':') != std::string_view::npos
                                          ? text.find(':')
                                          : std::min(text.find_first_of(" \t="), text.size());
            const std::string name = lower_case(trimmed(text.substr(1, colon - 1)));
            block = &blocks_.emplace(name, std::vector<Line>())->second;
            text = trimmed(text.substr(std::min(colon + 1, text.size())));
        }
        if (block != nullptr && !text.empty()) {
            block->push_back({std::string(text), std::move(line.comment)});
        }
    }
}

bool IaeaHeader::has(std::string_view name) const {
    return blocks_.contains(lower_case(name));
}

std::vector<IaeaHeader::Line> IaeaHeader::values(std::string_view name) const {
    const auto [first, end] = blocks_.equal_range(lower_case(name));
    for (auto other = first; other != end; ++other) {
        if (!std::ranges::equal(first->second, other->second, {}, &Line::text, &Line::text)) {
            refuse_content("the header has $", name, " twice, with different values");
        }
    }
    return first == end ? std::vector<Line>() : first->second;
}

std::optional<Claim> IaeaHeader::count(std::string_view name) const {
    const std::vector<Line> lines = values(name);
    if (lines.empty()) {
        return std::nullopt;
    }
    const std::string shown = message("$", name);
    if (lines.size() > 1 && real_in(lines[1].number())) {
        refuse_content("the header gives both ", in_quotes(lines[0].text), " and ",
                       in_quotes(lines[1].text), " for ", shown);
    }
    return Claim{shown, count_in(lines[0].number(), "the header's " + shown)};
}

std::string IaeaHeader::text(std::string_view name) const {
    std::string joined;
    const auto [first, end] = blocks_.equal_range(lower_case(name));
    for (auto block = first; block != end; ++block) {
        for (const Line& line : block->second) {
            joined += message(joined.empty() ? "" : "\n", line.text);
        }
    }
    return joined;
}

}  // namespace hlog::convert::phase_space

#include "analysis/selection_text.hpp"

#include <charconv>
#include <optional>

namespace hlog::analysis {
namespace {

std::string describe(const char* what, const std::optional<Range>& range) {
    if (!range) {
        return "";
    }
    return std::string(", ") + what + ' ' + std::to_string(range->first) +
           (range->last == range->first ? "" : ".." + std::to_string(range->last));
}

/// Removes `words` and the number that follows them from the start of `text`, if they are there.
std::optional<std::uint64_t> take_leading(std::string_view& text, std::string_view words) {
    if (!text.starts_with(words)) {
        return std::nullopt;
    }
    std::uint64_t number = 0;
    const auto [end, error] =
        std::from_chars(text.data() + words.size(), text.data() + text.size(), number);
    if (error != std::errc{}) {
        return std::nullopt;
    }
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return number;
}

/// The same from the end of `text`.
std::optional<std::uint64_t> take_trailing(std::string_view& text, std::string_view words) {
    const std::size_t start = text.rfind(words);
    std::string_view tail = start == std::string_view::npos ? "" : text.substr(start);
    const std::optional<std::uint64_t> number = take_leading(tail, words);
    if (!number || !tail.empty()) {
        return std::nullopt;
    }
    text = text.substr(0, start);
    return number;
}

std::optional<Range> take_range(std::string_view& text, std::string_view words) {
    const std::optional<std::uint64_t> first = take_leading(text, words);
    return first ? std::optional(Range{*first, take_leading(text, "..").value_or(*first)})
                 : std::nullopt;
}

}  // namespace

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

Query parse_selection(std::string_view text) {
    constexpr std::string_view ordered = ", ordered";
    constexpr std::string_view where = ", where ";
    const std::string clauses = ", " + std::string(text);
    // The filter may hold any words, so take the clauses before and after it first.
    std::string_view rest = clauses;
    Query query;
    query.history = take_range(rest, ", history ");
    query.batch = take_range(rest, ", batch ");
    query.rank = take_range(rest, ", rank ");
    const std::uint64_t index = take_leading(rest, ", share ").value_or(0);
    if (const std::uint64_t count = take_leading(rest, " of ").value_or(1); index < count) {
        query.share = {index, count};
    }
    query.limit = take_trailing(rest, ", limit ");
    query.skip = take_trailing(rest, ", skip ").value_or(0);
    if (rest.ends_with(ordered)) {
        query.order = Order::key;
        rest.remove_suffix(ordered.size());
    }
    if (rest.starts_with(where)) {
        query.where = rest.substr(where.size());
    }
    return query;
}

}  // namespace hlog::analysis

#include "hlogdump/edges.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <functional>
#include <optional>
#include <string>
#include <system_error>

#include <fmt/format.h>

#include "common/program.hpp"
#include "common/text.hpp"

namespace hlog::dump {

namespace {

constexpr std::size_t most_edge_file_bytes = 16 << 20;
constexpr std::string_view numerals = "0123456789";
constexpr std::size_t nowhere = std::string_view::npos;

using Numbers = std::vector<double>;
using Words = std::vector<std::string_view>;

Words split(std::string_view text, std::string_view separators) {
    Words words;
    for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != nowhere;) {
        words.push_back(text.substr(at, text.find_first_of(separators, at) - at));
        at += words.back().size();
    }
    return words;
}

Words words_of(std::string_view text) {
    return split(text, " \t,;|&\"'[](){}");
}

bool is_whole(std::string_view word) {
    return !word.empty() && word.find_first_not_of(numerals) == nowhere;
}

std::string cited(std::string_view word) {
    return "'" + tool::shortened(tool::terminal_safe(word), 40) + "'";
}

/// Also as Fortran prints it: "1.0D+07", or "1.0+7" in ENDF.
std::optional<double> number_in(std::string_view word) {
    std::string text(word.substr(word.starts_with('+') ? 1 : 0));
    std::ranges::replace_if(
        text, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    if (const std::size_t sign = text.find_first_of("+-", 1);
        sign != nowhere && text.find('.') < sign && text.find_first_of("eE") == nowhere) {
        text.insert(sign, "e");
    }
    double value = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    return error == std::errc{} && stop == end && !std::isnan(value) ? std::optional(value)
                                                                     : std::nullopt;
}

/// The place of the first number that breaks the order, or else the size.
std::size_t end_of_order(const Numbers& numbers) {
    const bool rising = numbers.size() < 2 || numbers[0] < numbers[1];
    const auto last = std::ranges::adjacent_find(
        numbers, [rising](double a, double b) { return rising ? a >= b : a <= b; });
    return last == numbers.end() ? numbers.size() : last - numbers.begin() + 1;
}

bool in_order(const Numbers& numbers) {
    return end_of_order(numbers) == numbers.size();
}

Numbers as_rising(Numbers edges, std::string_view source) {
    if (edges.size() < 2) {
        tool::refuse(fmt::format("{}: bins need two edges or more, but there {}", source,
                                 edges.empty() ? "is no number" : "is one"));
    }
    if (const std::size_t at = end_of_order(edges); at < edges.size()) {
        tool::refuse(fmt::format("{}: edges must all rise or all fall, but {} follows {}", source,
                                 edges[at], edges[at - 1]));
    }
    std::ranges::sort(edges);
    return edges;
}

/// The edges, if each row's value in `starts` is the last row's in `ends`.
std::optional<Numbers> chained(Numbers starts, const Numbers& ends) {
    if (!std::equal(starts.begin() + 1, starts.end(), ends.begin())) {
        return std::nullopt;
    }
    starts.push_back(ends.back());
    return starts;
}

bool counts_rows(const Numbers& column) {
    return in_order(column) &&
           std::abs(column.back() - column[0]) + 1 == static_cast<double>(column.size()) &&
           std::ranges::all_of(column, [](double value) { return value == std::floor(value); });
}

/// Of a table: two columns that hold the ends of each group, or else the one column that does
/// not number the rows.
std::optional<Numbers> edges_in_columns(std::vector<Numbers> columns) {
    std::optional<Numbers> found;
    for (std::size_t at = 1; at < columns.size(); ++at) {
        const Numbers& first = columns[at - 1];
        auto edges = chained(first, columns[at]);
        edges = edges ? edges : chained(columns[at], first);
        if (edges && (columns.size() == 2 || !counts_rows(first) || !counts_rows(columns[at]))) {
            if (found) {
                return std::nullopt;  // As with energies and lethargies.
            }
            found = edges;
        }
    }
    std::erase_if(columns, counts_rows);
    return found || columns.size() != 1 ? found : columns[0];
}

class EdgeFile {
public:
    EdgeFile(std::string_view rest, std::string name) : name_(std::move(name)) {
        if (rest.find('\0') != nowhere) {
            tool::refuse(name_ + " is binary or UTF-16; save the edges as ASCII or UTF-8 text");
        }
        rest.remove_prefix(rest.starts_with("\xEF\xBB\xBF") ? 3 : 0);
        for (; !rest.empty(); ++line_) {
            const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
            take(std::string(rest.substr(0, end)));
            rest.remove_prefix(
                std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size()));
        }
    }

    [[nodiscard]] Numbers edges() const {
        if (!doubtful_comma_.empty() && !has_points_) {
            tool::refuse(doubtful_comma_);
        }
        if (starts_with_count()) {
            if (in_order(numbers_)) {
                tool::refuse(fmt::format(
                    "{0}: {1} may be a count or an edge; put # before it, or write {1}.0", name_,
                    numbers_[0]));
            }
            return as_rising({numbers_.begin() + 1, numbers_.end()}, name_);
        }
        if (in_order(numbers_) || widths_.size() < 2 || widths_[0] < 2 ||
            std::ranges::adjacent_find(widths_, std::not_equal_to()) != widths_.end()) {
            return as_rising(numbers_, name_);
        }
        std::vector<Numbers> columns(widths_[0]);
        for (std::size_t at = 0; at < numbers_.size(); ++at) {
            columns[at % columns.size()].push_back(numbers_[at]);
        }
        const std::optional<Numbers> found = edges_in_columns(std::move(columns));
        if (!found) {
            const std::size_t at = end_of_order(numbers_);
            tool::refuse(fmt::format(
                "{}: this is no list of edges, since {} follows {}, and it is not clear which of "
                "its {} columns hold them; keep one, or the two ends of each group",
                name_, numbers_[at], numbers_[at - 1], widths_[0]));
        }
        return as_rising(*found, name_);
    }

private:
    [[nodiscard]] std::string at_line(const std::string& fault) const {
        return fmt::format("{}, line {}: {}", name_, line_, fault);
    }

    void take(std::string line) {
        for (const char* fault : {"#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!"}) {
            if (line.find(fault) != nowhere) {
                tool::refuse(at_line(cited(fault) + " is a spreadsheet's error, not a number"));
            }
        }
        line.resize(std::min({line.find_first_of("#!$%"), line.find("//"), line.size()}));
        if (const std::size_t list = line.find('[', line.find('='));
            list != nowhere && numbers_.empty()) {
            line.erase(0, list);  // "edges = np.array(["
        }
        if (line.find(';') < line.find_last_of(numerals) && line.find('.') == nowhere) {
            std::ranges::replace(line, ',', '.');  // A spreadsheet with decimal commas.
        }
        const Words words = words_of(line);
        if (words.empty() || (numbers_.empty() && is_heading(words))) {
            return;
        }
        check_commas(line);
        for (const std::string_view word : words) {
            const std::optional<double> number = number_in(word);
            if (!number) {
                tool::refuse(at_line(cited(word) + " is not a number; put # before a remark"));
            }
            starts_whole_ = numbers_.empty() ? is_whole(word) : starts_whole_;
            numbers_.push_back(*number);
        }
        widths_.push_back(words.size());
    }

    /// Refuses one that may hold the first edges.
    [[nodiscard]] bool is_heading(const Words& words) const {
        const bool states_count = words.size() > 1 && is_whole(words[0]) &&
                                  (words[1] == "groups" || words[1] == "GROUPS");
        if (!states_count &&
            (words[0].find_first_of(numerals) == words[0].find_first_not_of("+-.") ||
             number_in(words[0]))) {
            return false;
        }
        if (std::any_of(words.begin() + 1, words.end(), number_in)) {
            tool::refuse(at_line("words and numbers are mixed; put # before a heading, or remove " +
                                 cited(words[states_count ? 1 : 0])));
        }
        return true;
    }

    /// "0,5" is one number or two. A point elsewhere in the file settles it.
    void check_commas(std::string_view line) {
        has_points_ = has_points_ || line.find('.') != nowhere;
        for (const std::string_view word : split(line, " \t;\"")) {
            const Words parts = split(word, ",");
            const auto is_thousands = [](std::string_view part) {
                return part.starts_with('0') && is_whole(part.substr(1, 1));
            };
            if (parts.size() > 1 && std::any_of(parts.begin() + 1, parts.end(), is_thousands)) {
                tool::refuse(at_line(cited(word) + " has a comma inside a number; write 1000.5"));
            }
            if (parts.size() == 2 && doubtful_comma_.empty()) {
                doubtful_comma_ = at_line(cited(word) +
                                          " may be one number or two; use decimal points, or put "
                                          "a blank after each comma");
            }
        }
    }

    /// Whether the first line may hold the number of groups or of edges.
    [[nodiscard]] bool starts_with_count() const {
        const auto rest = static_cast<double>(numbers_.size()) - 1;
        return rest >= 3 && widths_[0] == 1 && starts_whole_ &&
               (numbers_[0] == rest || numbers_[0] == rest - 1);
    }

    std::string name_;
    std::size_t line_ = 1;
    Numbers numbers_;
    std::vector<std::size_t> widths_;  ///< How many numbers each line has.
    bool starts_whole_ = false;        ///< Whether the first number is digits alone.
    std::string doubtful_comma_;       ///< The message for the first.
    bool has_points_ = false;
};

}  // namespace

std::vector<double> parse_edges(std::string_view list) {
    Numbers edges;
    for (const std::string_view word : split(list, " \t\r\n,[]")) {
        const std::optional<double> number = number_in(word);
        if (!number) {
            tool::refuse("--edges takes numbers such as 0,1e3,2e7, not " + cited(word) +
                         "; for a file, use --edges-file");
        }
        edges.push_back(*number);
    }
    return as_rising(std::move(edges), "--edges");
}

std::vector<double> edges_in_file(std::string_view text, const std::string& name) {
    return EdgeFile(text, name).edges();
}

std::vector<double> read_edges(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text(most_edge_file_bytes + 1, '\0');
    file.read(text.data(), static_cast<std::streamsize>(text.size()));
    if (!file.is_open() || file.bad()) {
        tool::refuse(path.string() + ": " + std::generic_category().message(errno));
    }
    text.resize(static_cast<std::size_t>(file.gcount()));
    if (text.size() > most_edge_file_bytes) {
        tool::refuse(path.string() + ": a file of edges may have 16 MiB at most");
    }
    return edges_in_file(text, path.string());
}

}  // namespace hlog::dump

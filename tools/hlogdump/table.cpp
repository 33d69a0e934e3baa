#include "hlogdump/table.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/text.hpp"

namespace hlog::dump {

namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t most_held_bytes = 4 << 20;

/// One long text should not pad every other row to its length.
constexpr std::size_t widest_column = 80;

}  // namespace

std::string display(const Cell& cell) {
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
        return tool::terminal_safe(*text);
    }
    if (const auto* real = std::get_if<double>(&cell)) {
        return std::isnan(*real) ? "nan" : fmt::format("{:.6g}", *real);
    }
    std::string text;
    tool::append_exact(text, cell);
    return text.empty() ? "-" : text;
}

std::optional<std::size_t> terminal_width() {
    winsize size{};
    if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) {
        return std::nullopt;
    }
    return size.ws_col;
}

Table::Table(tool::Output& out, std::vector<Heading> headings)
    : out_(out), headings_(std::move(headings)) {
    Row names;
    Row units;
    for (const Heading& heading : headings_) {
        widths_.push_back(heading.least_width);
        names.push_back(tool::terminal_safe(heading.name));
        units.push_back(heading.unit.empty() ? "" : "[" + tool::terminal_safe(heading.unit) + "]");
    }
    hold(std::move(names));
    if (units != Row(units.size())) {
        hold(std::move(units));
    }
    heading_rows_ = held_.size();
}

void Table::write(std::span<const Cell> cells) {
    Row row(cells.size());
    std::transform(cells.begin(), cells.end(), row.begin(), display);
    hold(std::move(row));
    if (held_bytes_ > most_held_bytes) {
        flush();
    }
}

void Table::hold(Row row) {
    for (std::size_t at = 0; at < row.size(); ++at) {
        widths_[at] = std::clamp(tool::display_width(row[at]), widths_[at], widest_column);
        held_bytes_ += sizeof(std::string) + row[at].size();
    }
    held_.push_back(std::move(row));
}

void Table::flush() {
    if (held_.size() > heading_rows_) {
        print_panel(1, widths_.size());
        streaming_ = true;
        held_.clear();
        held_bytes_ = heading_rows_ = 0;
    }
}

void Table::finish() {
    const std::size_t room = streaming_ ? SIZE_MAX : terminal_width().value_or(SIZE_MAX);
    std::size_t first = 1;
    std::size_t used = widths_[0];
    for (std::size_t next = 1; next < widths_.size(); ++next) {
        if (next > first && used + gap + widths_[next] > room) {
            print_panel(first, next);
            out_.print("\n");
            first = next;
            used = widths_[0];
        }
        used += gap + widths_[next];
    }
    print_panel(first, widths_.size());
}

void Table::print_panel(std::size_t first, std::size_t end) {
    for (const Row& row : held_) {
        print_row(row, first, end);
    }
}

void Table::print_row(const Row& row, std::size_t first, std::size_t end) {
    std::string& line = out_.buffer();
    std::size_t blanks = 0;  // Written only before text, so that no line ends in them.
    const auto put = [&](std::size_t at) {
        const std::size_t spare = widths_[at] - std::min(widths_[at], tool::display_width(row[at]));
        const std::size_t before = headings_[at].left_aligned ? 0 : spare;
        blanks += before;
        if (!row[at].empty()) {
            line.append(std::exchange(blanks, 0), ' ');
            line += row[at];
        }
        blanks += spare - before + gap;
    };
    put(0);
    for (std::size_t at = first; at < end; ++at) {
        put(at);
    }
    out_.print("\n");
}

}  // namespace hlog::dump

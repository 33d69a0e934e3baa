#include "hlogdump/rows.hpp"

#include <cmath>
#include <utility>

#include "common/csv.hpp"
#include "hlogdump/json.hpp"
#include "hlogdump/table.hpp"

namespace hlog::dump {

namespace {

class CsvRows : public RowWriter {
public:
    CsvRows(tool::Output& out, const std::vector<Heading>& headings) : out_(out) {
        std::vector<Cell> names;
        names.reserve(headings.size());
        for (const Heading& heading : headings) {
            names.emplace_back(std::string_view(heading.name));
        }
        tool::write_csv_row(out_, names);
    }

    void write(std::span<const Cell> cells) override { tool::write_csv_row(out_, cells); }

private:
    tool::Output& out_;
};

/// Builds no JSON tree for a row, which would cost more than all the rest.
class JsonLines : public RowWriter {
public:
    JsonLines(tool::Output& out, const std::vector<Heading>& headings) : out_(out) {
        for (const Heading& heading : headings) {
            keys_.push_back((keys_.empty() ? "{" : ",") + to_json(heading.name) + ":");
        }
    }

    void write(std::span<const Cell> cells) override {
        std::string& line = out_.buffer();
        for (std::size_t at = 0; at < cells.size(); ++at) {
            const Cell& cell = cells[at];
            const auto* const real = std::get_if<double>(&cell);
            line += keys_[at];
            if (std::holds_alternative<std::string_view>(cell) ||
                std::holds_alternative<std::monostate>(cell) ||
                (real != nullptr && !std::isfinite(*real))) {
                line += to_json(cell);
            } else {
                tool::append_exact(line, cell);
            }
        }
        line += "}\n";
        out_.flush_if_full();
    }

private:
    tool::Output& out_;
    std::vector<std::string> keys_;
};

}  // namespace

std::unique_ptr<RowWriter> make_row_writer(Format format, tool::Output& out,
                                           std::vector<Heading> headings) {
    if (format == Format::csv) {
        return std::make_unique<CsvRows>(out, headings);
    }
    if (format == Format::jsonl) {
        return std::make_unique<JsonLines>(out, headings);
    }
    return std::make_unique<Table>(out, std::move(headings));
}

}  // namespace hlog::dump

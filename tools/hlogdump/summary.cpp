/// What the header and the index tell: the first screen, and the blocks.

#include <algorithm>
#include <type_traits>
#include <unordered_map>

#include <hlog/limits.hpp>

#include "common/text.hpp"
#include "hlogdump/commands.hpp"
#include "hlogdump/holes.hpp"
#include "hlogdump/json.hpp"
#include "hlogdump/labels.hpp"
#include "hlogdump/sizes.hpp"
#include "hlogdump/table.hpp"

namespace hlog::dump {

namespace {

using tool::counted;
using tool::terminal_safe;

constexpr std::size_t most_runs = 8;
constexpr std::size_t most_attributes = 24;
constexpr std::size_t most_fields = 40;
constexpr std::size_t widest_text = 72;
constexpr std::uint64_t most_blocks_to_add_up = 1000000;  // About a second of index.

std::string byte_size(std::uint64_t bytes) {
    if (bytes < 1024) {
        return counted(bytes, "byte");
    }
    double size = static_cast<double>(bytes) / 1024;
    const char* prefix = "KMGTPE";
    for (; size >= 1024; ++prefix) {
        size /= 1024;
    }
    return fmt::format("{:.1f} {}iB", size, *prefix);
}

std::string duration(const RunInfo& run) {
    const double seconds = static_cast<double>(run.ended - run.started) * 1e-9;
    if (seconds < 120) {
        return fmt::format("{:.3g} s", seconds);
    }
    return seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60)
                          : fmt::format("{:.1f} h", seconds / 3600);
}

void print_omission(std::size_t all, std::size_t shown, tool::Output& out) {
    if (all > shown) {
        out.print("... and {} more; --json lists all\n", tool::with_commas(all - shown));
    }
}

template <class Number>
std::string array_text(const std::vector<Number>& numbers) {
    std::string text;
    for (auto at = numbers.begin(); at != numbers.end(); ++at) {
        text += at == numbers.begin() ? "" : ", ";
        if (text.size() > widest_text / 2) {
            return fmt::format("[{}...] ({})", text, counted(numbers.size(), "number"));
        }
        tool::append_exact(text, *at);
    }
    return "[" + text + "]";
}

std::string attribute_text(const Attribute& attribute) {
    if (const auto numbers = array_in(attribute)) {
        return std::visit([](const auto& all) { return array_text(all); }, *numbers);
    }
    return std::visit(
        []<class T>(const T& value) {
            std::string text;
            if constexpr (std::is_same_v<T, Bytes>) {
                text = "(binary, " + byte_size(value.size()) + ")";
            } else if constexpr (std::is_same_v<T, std::string>) {
                text = tool::shortened(terminal_safe(value), widest_text);
            } else {
                tool::append_exact(text, value);
            }
            return text;
        },
        attribute);
}

void print_storage(const Reader& reader, const Counts& counts, tool::Output& out) {
    if (reader.compression() != Compression::none) {
        out.print("compressed ({})", to_string(reader.compression()));
        if (counts.blocks > most_blocks_to_add_up) {
            out.print("; --sizes shows by how much");
        } else if (const std::uint64_t stored = stored_bytes(reader); stored != 0) {
            out.print(" to {}, a ratio of {:.2f}", byte_size(stored),
                      static_cast<double>(raw_bytes(reader)) / static_cast<double>(stored));
        }
        out.print("\n");
    }
}

void print_precision(const Reader& reader, tool::Output& out) {
    if (const Precision precision = reader.precision(); !precision.bits.empty()) {
        out.print("precision, in bits of mantissa: {}\n",
                  tool::shortened(terminal_safe(to_string(precision)), 4 * widest_text));
    }
}

void print_runs(const std::vector<RunInfo>& runs, tool::Output& out) {
    const std::size_t first = runs.size() - std::min(runs.size(), most_runs);
    if (first > 0) {
        out.print("... {}; --json lists all\n", counted(first, "earlier run"));
    }
    for (std::size_t at = first; at < runs.size(); ++at) {
        const RunInfo& run = runs[at];
        out.print("run {}: {}", at, counted(run.ranks, "rank"));
        if (run.threads > 1) {
            out.print(" of {} threads", run.threads);
        }
        out.print(", {}, started {}, {}", to_string(run.allocator), utc_time(run.started),
                  to_string(run.end));
        if (run.end == RunInfo::End::closed && run.ended >= run.started) {
            out.print(" after {}", duration(run));
        }
        if (run.io != Io::blocking) {
            out.print(", io={}{}", to_string(run.io),
                      run.direct_refused ? " as the file system refused direct" : "");
        }
        if (run.rollback_to_batch) {
            out.print(", rolled back to batch {}", *run.rollback_to_batch);
        }
        if (run.torn_blocks > 0) {
            out.print(", {} dropped", counted(run.torn_blocks, "torn block"));
        }
        out.print("\n");
        auto old = run.replaced.begin();
        for (std::size_t shown = 0; shown < std::min(run.replaced.size(), most_attributes);
             ++shown) {
            const auto& [name, value] = *old++;
            out.print("  changed the attribute {}, which was {}\n",
                      tool::shortened(terminal_safe(name), widest_text), attribute_text(value));
        }
        print_omission(run.replaced.size(), most_attributes, out);
    }
}

void print_attributes(const Attributes& attributes, tool::Output& out) {
    if (attributes.empty()) {
        return;
    }
    out.print("\n");
    Table table(out, {{"attribute", "", true}, {"value", "", true}});
    auto entry = attributes.begin();
    for (std::size_t shown = 0; shown < std::min(attributes.size(), most_attributes); ++shown) {
        table.write({entry->first, attribute_text(entry->second)});
        ++entry;
    }
    table.finish();
    print_omission(attributes.size(), most_attributes, out);
}

/// A column or, in a wide schema, all those of one field.
struct FieldLine {
    const Column* first;
    const Column* last;
    std::optional<Bounds> bounds;  ///< Absent unless each of them has bounds.
};

std::vector<FieldLine> field_lines(const std::vector<Column>& columns,
                                   const std::vector<Bounds>& all_bounds) {
    std::vector<FieldLine> lines;
    std::unordered_map<const Field*, std::size_t> line_of;
    auto next_bounds = all_bounds.begin();
    for (const Column& column : columns) {
        std::optional<Bounds> bounds;
        if (column.field->type != Type::text && next_bounds != all_bounds.end()) {
            bounds = *next_bounds++;
        }
        const auto [entry, is_new] = line_of.emplace(column.field, lines.size());
        if (is_new || columns.size() <= most_fields) {
            lines.push_back({&column, &column, bounds});
            continue;
        }
        FieldLine& line = lines[entry->second];
        line.last = &column;
        if (line.bounds && bounds) {
            line.bounds = {std::min(line.bounds->min, bounds->min),
                           std::max(line.bounds->max, bounds->max)};
        } else {
            line.bounds.reset();
        }
    }
    return lines;
}

std::string remark(const Field& field) {
    std::string text = field.key ? "history ID" : "";
    for (const Enumerator& enumerator : field.enumerators) {
        const Cell value = is_signed(field.type)
                               ? Cell(enumerator.value)
                               : Cell(static_cast<std::uint64_t>(enumerator.value));
        text += (text.empty() ? "" : ", ") + display(value) + "=" + enumerator.name;
    }
    return tool::shortened(terminal_safe(text), widest_text);
}

void print_fields(const Reader& reader, tool::Output& out) {
    const std::vector<Column> columns = reader.schema().columns();
    const std::vector<FieldLine> lines = field_lines(columns, reader.bounds());
    Table table(out, {{"field", "", true},
                      {"type", "", true},
                      {"unit", "", true},
                      {"min"},
                      {"max"},
                      {"", "", true}});
    for (const FieldLine& line : std::span(lines).first(std::min(lines.size(), most_fields))) {
        const Field& field = *line.first->field;
        const auto [min, max] = line.bounds ? cells_of(*line.bounds) : std::pair<Cell, Cell>();
        table.write({line.first->name + (line.last == line.first ? "" : ".." + line.last->name),
                     field.type == Type::text ? fmt::format("text({})", field.size)
                                              : std::string(to_string(field.type)),
                     field.unit, min, max, remark(field)});
    }
    table.finish();
    print_omission(lines.size(), most_fields, out);
}

/// A table shows the bounds that are asked for; the formats for scripts have all by default.
std::vector<std::size_t> chosen_bounds(const Schema& schema, const Request& request) {
    const std::vector<Column> bounded = schema.bounded_columns();
    if (!request.selection.fields && request.format.value_or(Format::table) == Format::table) {
        return {};
    }
    std::vector<std::size_t> chosen;
    for (const Column& column :
         request.selection.fields ? request.selection.columns(schema) : bounded) {
        const auto found = std::find_if(bounded.begin(), bounded.end(), [&](const Column& other) {
            return other.offset == column.offset;
        });
        if (found == bounded.end()) {
            tool::refuse(
                fmt::format("blocks have no min and max of '{}', only of the first {} columns that "
                            "are not text",
                            column.name, limits::bounded_columns));
        }
        chosen.push_back(found - bounded.begin());
    }
    return chosen;
}

}  // namespace

tool::ExitCode show_overview(const Reader& reader, const Request& request, tool::Output& out) {
    const TableSchemas tables = reader.tables();
    const TableSchemas shown = request.selection.of(reader).tables();
    // Damage in the records to be shown belongs in the state and the counts above them.
    for (const TableSchema& table : shown) {
        Scan first = reader.table(table.name).scan({.limit = first_records + 1});
        while (first.next() != nullptr) {
        }
    }
    const Counts counts = tool::count_tables(reader);
    out.print("{}: {}\n{}{}\n{} in {}, {}\n", terminal_safe(reader.path()),
              to_string(reader.state()), describe_counts(counts.records, counts.histories),
              reader.grouping_known() ? "" : ", not grouped by history",
              byte_size(raw_bytes(reader)), counted(counts.blocks, "block"),
              tables.size() == 1 ? counted(reader.schema().record_bytes(), "byte") + " a record"
                                 : counted(tables.size(), "table"));
    print_storage(reader, counts, out);
    if (tables.size() == 1) {
        print_precision(reader, out);
    }
    if (const auto holes = mostly_holes(reader, counts)) {
        out.print(
            "mostly holes: the log needs at most {} of the file's {}, and tar or rsync may copy "
            "all\n"
            "  for a compact copy: hlogtool merge NEW.hlog {}\n",
            byte_size(holes->used_bytes), byte_size(holes->file_bytes),
            terminal_safe(reader.path()));
    }
    print_runs(reader.runs(), out);
    print_attributes(reader.attributes(), out);
    for (const TableSchema& table : shown) {
        const Reader one = reader.table(table.name);
        if (tables.size() > 1) {
            out.print("\ntable {}: {} of {}\n", table.name, counted(one.count().records, "record"),
                      counted(table.schema.record_bytes(), "byte"));
            print_precision(one, out);
        }
        out.print("\n");
        print_fields(one, out);
        out.print("\n");
        show_first_records(one, request, out);
    }
    return tool::exit_ok;
}

tool::ExitCode show_summary_json(const Reader& reader, const Request& request, tool::Output& out) {
    out.buffer() += summary_json(reader, request.selection.query);
    return tool::exit_ok;
}

tool::ExitCode show_blocks(const Reader& reader, const Request& request, tool::Output& out) {
    const std::vector<Column> bounded = reader.schema().bounded_columns();
    const std::vector<std::size_t> chosen = chosen_bounds(reader.schema(), request);
    std::vector<Heading> headings{{"run"},   {"rank"},    {"thread"},    {"batch"},    {"offset"},
                                  {"bytes"}, {"records"}, {"histories"}, {"first_id"}, {"last_id"}};
    for (const std::size_t at : chosen) {
        headings.push_back({"min(" + bounded[at].name + ")", bounded[at].field->unit});
        headings.push_back({"max(" + bounded[at].name + ")", bounded[at].field->unit});
    }
    const auto writer = make_row_writer(request.format.value_or(Format::table), out, headings);
    const auto print = [&](const BlockInfo& block) {
        std::vector<Cell> cells{block.run,
                                block.rank,
                                block.thread,
                                block.batch,
                                block.offset,
                                block.bytes,
                                block.records,
                                block.histories,
                                block.ids ? Cell(block.ids->first) : Cell(),
                                block.ids ? Cell(block.ids->last) : Cell()};
        for (const std::size_t at : chosen) {
            const auto [min, max] = cells_of(block.bounds[at]);
            cells.insert(cells.end(), {min, max});
        }
        writer->write(cells);
    };
    reader.blocks(print, request.selection.query);
    writer->finish();
    return tool::exit_ok;
}

}  // namespace hlog::dump

/// --verify and --diff.

#include <algorithm>
#include <utility>

#include <hlog/diff.hpp>

#include "common/text.hpp"
#include "hlogdump/commands.hpp"
#include "hlogdump/json.hpp"
#include "hlogdump/labels.hpp"
#include "hlogdump/table.hpp"

namespace hlog::dump {

namespace {

using tool::counted;
using tool::terminal_safe;
using tool::with_commas;

constexpr std::uint64_t listed_histories = 20;
constexpr std::size_t listed_values = 8;

std::string identity(std::uint64_t batch, std::string_view noun, std::uint64_t number) {
    return batch == 0 ? fmt::format("{} {}", noun, number)
                      : fmt::format("{} {} of batch {}", noun, number, batch);
}

void print_verification(const Reader& reader, const Verification& result, tool::Output& out) {
    const char* verdict = "no damage found";
    if (result.state == State::unclosed) {
        verdict = "no damage found, but its end may be missing";
    } else if (result.state == State::damaged) {
        const bool lost = std::any_of(result.damage.begin(), result.damage.end(),
                                      [](const Damage& damage) { return damage.loses_data; });
        verdict = lost ? "data is lost" : "but no data is lost";
    }
    out.print("{}: {}, {}\nintact: {}, in {}\n", terminal_safe(reader.path()),
              to_string(result.state), verdict,
              describe_counts(result.counts.records, result.counts.histories),
              counted(result.counts.blocks, "block"));
    for (const Damage& damage : result.damage) {
        out.print("{}: {}\n", damage.loses_data ? "lost" : "damage", terminal_safe(damage.message));
    }
    if (result.repeats > 0) {
        out.print("repeated IDs: {} an ID that came before; all are kept\n",
                  counted(result.repeats, "history has", "histories have"));
    }
    for (const RepeatedId& repeated : result.repeated) {
        out.print("  {}\n", identity(repeated.batch, "history", repeated.id));
    }
}

/// With every digit, since the difference may be in the last.
std::string exact(const Cell& cell) {
    if (std::holds_alternative<std::string_view>(cell)) {
        return '"' + tool::shortened(display(cell), 200) + '"';
    }
    std::string text;
    tool::append_exact(text, cell);
    return text;
}

void print_difference(const HistoryDifference& difference, const std::array<std::string, 2>& names,
                      tool::Namer& namer, tool::Output& out) {
    const auto [first, second] = difference.records;
    out.print("{}{}: ",
              identity(difference.batch, difference.id ? "history" : "row",
                       difference.id.value_or(difference.row)),
              difference.table.empty() ? "" : " in " + difference.table);
    if (first == 0 || second == 0) {
        out.print("{}, only in {}\n", counted(first + second, "record"), names[first == 0 ? 1 : 0]);
    } else if (first != second) {
        out.print("{} against {}\n", counted(first, "record"), with_commas(second));
    } else {
        out.print("{}\n", counted(difference.values.size(), "column differs", "columns differ"));
    }
    const std::span values(difference.values);
    for (const ValueDifference& value : values.first(std::min(values.size(), listed_values))) {
        out.print("  record {}, {}: {} against {}\n", value.record,
                  terminal_safe(value.columns[0]->name),
                  exact(namer(*value.columns[0]->field, value.values[0])),
                  exact(namer(*value.columns[1]->field, value.values[1])));
    }
    if (values.size() > listed_values) {
        out.print("  ... and {}\n", counted(values.size() - listed_values, "more column"));
    }
}

void print_totals(const Diff& result, const std::array<std::string, 2>& names, const char* unit,
                  tool::Output& out) {
    if (!result.columns.empty()) {
        Table table(
            out, {{"column", "", true}, {"values that differ"}, {"largest relative difference"}});
        for (const ColumnDifference& column : result.columns) {
            table.write({column.name, column.values, tool::cell_of(column.largest_relative)});
        }
        table.finish();
        out.print("\n");
    }
    for (const std::size_t side : {0, 1}) {
        out.print("{}: {}\n", names[side],
                  describe_counts(result.records[side], result.histories[side]));
    }
    if (result.schema) {
        out.print("The schemas differ: {}\n", terminal_safe(*result.schema));
    }
    if (result.histories[0] != result.histories[1]) {
        out.print("The numbers of finished histories differ.\n");
    }
    if (result.same()) {
        out.print("No differences.\n");
        return;
    }
    out.print("{}: {} equal, {} changed, {} only in {}, {} only in {}\n", unit,
              with_commas(result.equal), with_commas(result.changed),
              with_commas(result.only_in[0]), names[0], with_commas(result.only_in[1]), names[1]);
}

}  // namespace

tool::ExitCode verify(const Reader& reader, const Request& request, tool::Output& out) {
    const Verification result =
        reader.verify({.memory_bytes = request.selection.query.memory_bytes});
    if (request.json) {
        out.buffer() += to_json(result);
    } else {
        print_verification(reader, result, out);
    }
    out.flush();
    if (result.state == State::damaged) {
        tool::notice(reader.path() + " is damaged; hlogtool merge --salvage copies what is intact");
        return tool::exit_damaged;
    }
    return result.state == State::unclosed ? tool::exit_unclosed : tool::exit_ok;
}

tool::ExitCode show_diff(const Reader& reader, const Request& request, tool::Output& out) {
    const Reader other = request.selection.of(tool::open_skipping_damage(request.other));
    if (request.selection.fields) {
        request.selection.note_table(reader);
    }
    const std::array names{terminal_safe(reader.path()), terminal_safe(other.path())};
    DiffOptions options{.rtol = request.rtol,
                        .fields = request.selection.names(reader.schema()),
                        .query = request.selection.query};
    const std::uint64_t most = std::exchange(options.query.limit, {}).value_or(listed_histories);

    tool::Namer namer;
    std::vector<std::string> listed;
    std::uint64_t found = 0;
    const Diff result = diff(reader, other, options, [&](const HistoryDifference& difference) {
        if (++found > most) {
            return;
        }
        if (request.json) {
            listed.push_back(to_json(difference, namer));
        } else {
            print_difference(difference, names, namer, out);
        }
    });
    if (request.json) {
        out.buffer() += to_json(result, listed);
    } else {
        if (found > most) {
            out.print("... {} not listed; --limit N lists more\n", with_commas(found - most));
        }
        out.buffer() += found > 0 ? "\n" : "";
        const char* const histories = reader.tables().size() > 1 && options.fields.empty()
                                          ? "Histories with records, counted in each table"
                                          : "Histories with records";
        const bool grouped = reader.grouping_known() && other.grouping_known();
        print_totals(result, names, grouped ? histories : "Records", out);
    }
    out.flush();
    if (tool::report_state(other) == tool::exit_damaged) {
        return tool::exit_damaged;
    }
    return result.same() ? tool::exit_ok : tool::exit_different;
}

}  // namespace hlog::dump

/// Records: all that are selected, the first few, or those still to come.

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <deque>

#include "common/text.hpp"
#include "hlogdump/commands.hpp"

namespace hlog::dump {

namespace {

constexpr std::size_t first_columns = 32;
constexpr std::size_t float_width = 12;
constexpr int follow_period_ms = 200;

class RecordPrinter {
public:
    /// With `roomy`, a table leaves room for numbers wider than those of its first rows. With the
    /// name of a `table`, each row starts with that.
    RecordPrinter(const std::vector<Column>& columns, Format format, tool::Output& out,
                  bool roomy = false, std::string table = {})
        : rows_(columns), table_(std::move(table)) {
        std::vector<Heading> headings;
        headings.reserve(columns.size() + 1);
        if (!table_.empty()) {
            headings.push_back({"hlog.table", "", true});
        }
        for (const Column& column : columns) {
            const Field& field = *column.field;
            headings.push_back({column.name, field.unit,
                                field.type == Type::text || !field.enumerators.empty(),
                                roomy && (field.key || is_float(field.type)) ? float_width : 0});
        }
        writer_ = make_row_writer(format, out, std::move(headings));
    }

    /// Prints until `most` records have been printed in all. Returns whether there were more.
    bool print(Scan& scan, std::uint64_t most = UINT64_MAX) {
        while (const Chunk* chunk = scan.next()) {
            for (std::size_t row = 0; row < chunk->records; ++row, ++printed_) {
                if (printed_ == most) {
                    return true;
                }
                write(rows_(*chunk, row));
            }
        }
        return false;
    }

    [[nodiscard]] std::uint64_t printed() const { return printed_; }
    RowWriter& writer() { return *writer_; }

private:
    void write(std::span<const Cell> cells) {
        if (!table_.empty()) {
            labelled_.assign(1, table_);
            labelled_.insert(labelled_.end(), cells.begin(), cells.end());
            cells = labelled_;
        }
        writer_->write(cells);
    }

    tool::RowReader rows_;
    std::string table_;
    std::vector<Cell> labelled_;
    std::unique_ptr<RowWriter> writer_;
    std::uint64_t printed_ = 0;
};

/// Ends the program as a write would if the pipe has closed, since the next may be hours away.
void wait_for_the_writer() {
    pollfd output{.fd = STDOUT_FILENO, .events = 0, .revents = 0};
    if (::poll(&output, 1, follow_period_ms) > 0) {
        std::raise(SIGPIPE);
    }
}

}  // namespace

tool::ExitCode show_records(const Reader& reader, const Request& request, tool::Output& out) {
    const std::vector<Column> columns = request.selection.columns(reader.schema());
    Scan scan = reader.scan(request.selection.query, columns);
    RecordPrinter printer(columns, request.format.value_or(Format::table), out);
    printer.print(scan);
    printer.writer().finish();
    return tool::exit_ok;
}

tool::ExitCode show_first_records(const Reader& reader, const Request& request, tool::Output& out) {
    std::vector<Column> columns = request.selection.columns(reader.schema());
    const std::size_t all_columns = columns.size();
    if (!request.selection.fields && all_columns > first_columns) {
        columns.resize(first_columns);
    }
    Query query = request.selection.query;
    const std::uint64_t most = query.limit || query.history ? UINT64_MAX : first_records;
    if (most == first_records) {
        query.limit = most + 1;
    }
    Scan scan = reader.scan(query, columns);
    RecordPrinter printer(columns, Format::table, out);
    const bool more = printer.print(scan, most);
    if (printer.printed() == 0) {
        out.print("No records.\n");
        return tool::exit_ok;
    }
    printer.writer().finish();
    if (more) {
        out.print("... the first {} records; --limit N shows more, and --format table all\n", most);
    }
    if (columns.size() < all_columns) {
        out.print("... the first {} of {}; --fields chooses others\n", columns.size(),
                  tool::counted(all_columns, "column"));
    }
    return tool::exit_ok;
}

tool::ExitCode follow(const Reader& reader, const Request& request, tool::Output& out) {
    Reader live = reader;
    const tool::Selection& selection = request.selection;
    const Query& query = selection.query;
    const Format format = request.format.value_or(Format::table);
    TableSchemas tables = live.tables();
    if (format == Format::csv || selection.fields || !query.where.empty() || query.skip != 0 ||
        query.limit) {
        selection.note_table(live);
        tables.erase(tables.begin() + 1, tables.end());
    }
    std::vector<Scan> scans;
    std::deque<RecordPrinter> printers;
    for (const TableSchema& table : tables) {
        scans.push_back(live.table(table.name).follow(query));
        printers.emplace_back(selection.columns(table.schema), format, out, true,
                              tables.size() > 1 ? table.name : "");
    }
    for (;; wait_for_the_writer()) {
        const bool writer_gone = live.writer() == Liveness::gone;
        live.refresh();
        for (std::size_t table = 0; table < tables.size(); ++table) {
            printers[table].print(scans[table]);
            printers[table].writer().flush();
        }
        out.flush();
        tool::report_damage(live);

        const std::vector<RunInfo> runs = live.runs();
        const bool closed = live.state() == State::closed ||
                            (!runs.empty() && runs.back().end != RunInfo::End::unclosed);
        const bool enough = printers[0].printed() == query.limit;
        if (closed || enough || writer_gone) {
            if (live.state() == State::damaged) {
                return tool::exit_damaged;
            }
            if (closed || enough) {
                return tool::exit_ok;
            }
            tool::report_state(live);
            return tool::exit_unclosed;
        }
    }
}

}  // namespace hlog::dump

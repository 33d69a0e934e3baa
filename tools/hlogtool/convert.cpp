#include "hlogtool/convert.hpp"

#ifdef HLOG_WITH_HDF5
#include <hdf5.h>
#endif

#include <strings.h>

#include <filesystem>

#include <fmt/core.h>

#include "common/csv.hpp"
#include "common/program.hpp"
#include "hlogtool/progress.hpp"
#include "hlogtool/rewrite.hpp"

namespace hlog::tool {
namespace {

void report(const std::string& output, const convert::Outcome& outcome) {
    for (const std::string& note : outcome.notes) {
        notice(note);
    }
    print_counts(output, outcome.counts);
}

/// The entries "NAME=VALUE" that were given to `flag`.
std::map<std::string, std::string> parse_entries(const std::vector<std::string>& entries,
                                                 const char* flag, const char* example) {
    std::map<std::string, std::string> values;
    for (const std::string& entry : entries) {
        const std::size_t equals = entry.find('=');
        if (equals == std::string::npos || equals + 1 == entry.size()) {
            refuse(fmt::format("{} takes entries such as {}, not '{}'", flag, example, entry));
        }
        if (!values.emplace(entry.substr(0, equals), entry.substr(equals + 1)).second) {
            refuse(fmt::format("{} gives '{}' twice", flag, entry.substr(0, equals)));
        }
    }
    return values;
}

bool is_csv(const std::string& name) {
    return name.size() >= 4 && ::strcasecmp(&name[name.size() - 4], ".csv") == 0;
}

convert::Outcome export_csv(const Reader& reader, const ExportCall& call) {
    if (!call.mapping.empty() || !call.options.dataset.empty() ||
        call.options.as != convert::ExportAs::tables) {
        refuse("--as, --map and --dataset do not apply to a CSV file");
    }
    call.selection.note_table(reader);
    const std::filesystem::path input = call.input;
    OutputFile file(call.output, call.options.force, {&input, 1});
    Output out(file.path());
    const std::vector<Column> columns = call.selection.columns(reader.schema());
    CsvWriter csv(out, columns);
    Query query = call.selection.query;
    Scan scan = reader.scan(query, columns);
    std::uint64_t records = 0;
    while (const Chunk* chunk = scan.next()) {
        csv.write(*chunk);
        records += chunk->records;
        call.options.progress(records, 0);
    }
    out.close();
    file.commit();
    query.where
        .clear();  // It leaves the count of histories as it is, and would cost a second scan.
    convert::Outcome outcome{{records, reader.count(query).histories}};
    if (outcome.counts.histories) {
        outcome.notes.push_back(fmt::format("a CSV file cannot hold the number of histories, {}",
                                            *outcome.counts.histories));
    }
    return outcome;
}

}  // namespace

int run_import(ImportCall call) {
    call.options.units = parse_entries(call.units, "--unit", "E=eV");
    convert::Outcome outcome;
    with_progress("importing", [&](const Progress& progress) {
        call.options.progress = progress;
        outcome = convert::import_file(call.input, call.output, call.options);
    });
    report(call.output, outcome);
    return exit_ok;
}

int run_export(ExportCall call) {
#ifdef HLOG_WITH_HDF5
    H5dont_atexit();  // Its clean-up crashes on a file that a full disk kept it from closing.
#endif
    convert::Outcome outcome;
    try {
        const Reader reader =
            call.selection.of(call.salvage ? open_skipping_damage(call.input) : Reader(call.input));
        call.options.query = call.selection.query;
        call.options.fields = call.selection.names(reader.schema());
        call.options.mapping = parse_entries(call.mapping, "--map", "ekin=E");
        with_progress("exporting", [&](const Progress& progress) {
            call.options.progress = progress;
            outcome = is_csv(call.output) ? export_csv(reader, call)
                                          : convert::export_file(reader, call.output, call.options);
        });
        report(call.output, outcome);
        return report_state(reader);
    } catch (const Error& error) {
        if (error.code() == ErrorCode::damaged && !call.salvage) {
            throw Error(error.code(),
                        error.what() + std::string("; --salvage takes what is intact"));
        }
        throw;
    }
}

}  // namespace hlog::tool

#include "hlogtool/convert.hpp"

#ifdef HLOG_WITH_HDF5
#include <hdf5.h>
#endif

#include <filesystem>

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

std::map<std::string, std::string> parse_mapping(const std::vector<std::string>& entries) {
    std::map<std::string, std::string> mapping;
    for (const std::string& entry : entries) {
        const std::size_t equals = entry.find('=');
        if (equals == std::string::npos) {
            refuse("--map takes entries such as ekin=E, not '" + entry + "'");
        }
        if (!mapping.emplace(entry.substr(0, equals), entry.substr(equals + 1)).second) {
            refuse("--map gives '" + entry.substr(0, equals) + "' twice");
        }
    }
    return mapping;
}

convert::Outcome export_csv(const Reader& reader, const ExportCall& call) {
    if (!call.mapping.empty() || !call.options.dataset.empty()) {
        refuse("--map and --dataset do not apply to a CSV file");
    }
    const std::filesystem::path input = call.input;
    OutputFile file(call.output, call.options.force, {&input, 1});
    Output out(file.path());
    CsvWriter csv(out, call.selection.columns(reader.schema()));
    Query query = call.selection.query;
    Scan scan = reader.scan(query);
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
    return {{records, reader.count(query).histories}};
}

}  // namespace

int run_import(ImportCall call) {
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
        const Reader reader = call.salvage ? open_skipping_damage(call.input) : Reader(call.input);
        call.options.query = call.selection.query;
        call.options.fields = call.selection.names(reader.schema());
        call.options.mapping = parse_mapping(call.mapping);
        with_progress("exporting", [&](const Progress& progress) {
            call.options.progress = progress;
            outcome = call.output.ends_with(".csv")
                          ? export_csv(reader, call)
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

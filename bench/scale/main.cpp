// The figures of docs/scale.md.

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "common/cli.hpp"
#include "lookups.hpp"
#include "measure.hpp"
#include "shared_survey.hpp"
#include "unclosed.hpp"

namespace hlog::bench {
namespace {

void report_writers(ScaleCase scale, const std::vector<std::uint64_t>& counts) {
    fmt::print(
        "| Writers | Blocks | Close: steps | collectives | messages | KiB moved | Heap, KiB "
        "| Index, MiB | Lookup: KiB of index | blocks |\n"
        "| ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n");
    for (const std::uint64_t writers : counts) {
        scale.writers = writers;
        const ScaleFigures figures = measure(scale);
        fmt::print("| {} | {} | {} | {} | {} | {:.1f} | {:.0f} | {:.1f} | {:.0f} | {} |\n", writers,
                   writers * scale.blocks_each, figures.close.steps, figures.close.collectives,
                   figures.close.messages, figures.close.bytes / 1024.0,
                   figures.heap_bytes / 1024.0, figures.index_bytes / 1048576.0,
                   figures.lookup_index_bytes / 1024.0, figures.lookup_blocks);
    }
}

void report_surveys(SurveyCase survey, const std::vector<std::uint64_t>& counts) {
    fmt::print(
        "| Ranks | Blocks | Resume: KiB read | shares | heap, KiB | collectives "
        "| Reader: KiB read | shares | heap, KiB | catalog, KiB |\n"
        "| ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |\n");
    for (const std::uint64_t ranks : counts) {
        survey.ranks = ranks;
        const auto [blocks, read, resume, catalog_bytes] = measure_survey(survey);
        fmt::print("| {} | {} | {} | {:.2f} | {} | {} | {} | {:.2f} | {} | {} |\n", ranks, blocks,
                   resume.bytes_read >> 10, resume.shares, resume.heap_bytes >> 10,
                   resume.collectives, read.bytes_read >> 10, read.shares, read.heap_bytes >> 10,
                   catalog_bytes >> 10);
    }
}

void report_unclosed(const std::string& path, std::uint64_t mebibytes) {
    const UnclosedFigures figures = measure_unclosed(path, mebibytes << 20);
    fmt::print(
        "| The file is | Open, ms | Read once, ms | Ratio |\n| --- | ---: | ---: | ---: |\n");
    for (const auto& [where, times] : {std::pair{"in the page cache", figures.cached},
                                       std::pair{"on the disk", figures.uncached}}) {
        fmt::print("| {} | {:.1f} | {:.1f} | {:.3f} |\n", where, 1e3 * times.open, 1e3 * times.read,
                   times.open / times.read);
    }
}

void report_lookups(const std::string& path, const LookupCase& lookups) {
    const LookupFigures figures = measure_lookups(path, lookups);
    fmt::print(
        "| Records | Data, MB | ID lists, % of data | First lookup, KiB | Average of 200, blocks "
        "|\n"
        "| ---: | ---: | ---: | ---: | ---: |\n"
        "| {} | {:.0f} | {:.2f} | {:.0f} | {:.2f} |\n",
        lookups.records, figures.data_bytes / 1e6, 100.0 * figures.list_bytes / figures.data_bytes,
        figures.first_bytes / 1024.0, 1.0 * figures.average_bytes / lookups.block_bytes);
}

CLI::App* add_lookups(CLI::App& app, std::string& path, LookupCase& lookups) {
    CLI::App* const command =
        app.add_subcommand("lookups", "Count what lookups read when IDs are dealt out in chunks");
    command->add_option("path", path, "A scratch file to create")->required();
    command->add_option("--records", lookups.records)->check(CLI::PositiveNumber);
    command->add_option("--appenders", lookups.appenders)->check(CLI::PositiveNumber);
    command->add_option("--chunk", lookups.chunk, "IDs in each")->check(CLI::PositiveNumber);
    command->add_option("--record-bytes", lookups.record_bytes)
        ->check(CLI::IsMember({16, 32, 64, 128, 256}));
    command->add_flag_callback(
        "--compressed", [&lookups] { lookups.compression = Compression::fast; },
        "With Compression::fast");
    command->add_flag_callback(
        "--unclosed", [&lookups] { lookups.ending = Ending::unclosed; },
        "Leave the log without an index");
    command->add_flag_callback(
        "--recovered", [&lookups] { lookups.ending = Ending::recovered; },
        "Have a recovery write the index");
    return command;
}

int run(int argc, char** argv) {
    CLI::App app("Measures how a log grows with its writers, and how fast an unclosed one opens.",
                 "hlog-scale");
    app.require_subcommand(1);

    ScaleCase scale;
    std::vector<std::uint64_t> counts = {100, 1000, 10000, 100000};
    std::string ids = "contiguous";
    std::string allocator = "fetch-add";
    const std::map<std::string, Ids> patterns = {{"contiguous", Ids::contiguous},
                                                 {"round-robin", Ids::round_robin},
                                                 {"dynamic", Ids::dynamic}};
    CLI::App* const writers = app.add_subcommand("writers", "Simulate many ranks in one process");
    writers->add_option("counts", counts, "Numbers of writers")->check(CLI::Range(1, 1000000));
    writers->add_option("--blocks", scale.blocks_each, "Blocks of each")
        ->check(CLI::PositiveNumber);
    writers->add_option("--ids", ids, "How IDs are dealt out")->check(CLI::IsMember(patterns));
    writers->add_option("--allocator", allocator, "fetch-add, rma or shared-pointer");

    SurveyCase survey;
    std::string who = "all";
    const std::map<std::string, Writers> shapes = {
        {"all", Writers::all_ranks}, {"one", Writers::one}, {"fast-host", Writers::fast_host}};
    CLI::App* const restart = app.add_subcommand("restart", "Simulate the opening of a killed run");
    restart->add_option("counts", counts, "Numbers of ranks")
        ->required()
        ->check(CLI::Range(1, 1000000));
    restart->add_option("--blocks", survey.blocks_each, "For each")->check(CLI::PositiveNumber);
    restart->add_option("--writers", who, "Who wrote them")->check(CLI::IsMember(shapes));

    std::string path;
    std::uint64_t mebibytes = 1024;
    CLI::App* const unclosed = app.add_subcommand("unclosed", "Time the opening of a real file");
    unclosed->add_option("path", path, "A scratch file to create")->required();
    unclosed->add_option("--mib", mebibytes, "Its size")->check(CLI::PositiveNumber);

    LookupCase lookup_case;
    const CLI::App* const lookups = add_lookups(app, path, lookup_case);

    if (!tool::parse_arguments(app, argc, argv)) {
        return tool::exit_ok;
    }
    if (*writers) {
        scale.ids = patterns.at(ids);
        scale.allocator = parse_allocator(allocator);
        report_writers(scale, counts);
    } else if (*restart) {
        survey.writers = shapes.at(who);
        report_surveys(survey, counts);
    } else if (*lookups) {
        report_lookups(path, lookup_case);
    } else {
        report_unclosed(path, mebibytes);
    }
    return tool::exit_ok;
}

}  // namespace
}  // namespace hlog::bench

int main(int argc, char** argv) {
    return hlog::tool::run_program("hlog-scale", [&] { return hlog::bench::run(argc, argv); });
}

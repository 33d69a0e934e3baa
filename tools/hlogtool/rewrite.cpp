#include "hlogtool/rewrite.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <hlog/writer.hpp>

#include "common/program.hpp"
#include "common/text.hpp"
#include "hlogtool/progress.hpp"

namespace hlog::tool {
namespace {

int report(const std::string& output, const Rewritten& result) {
    ExitCode code = exit_ok;
    for (const Reader& input : result.inputs) {
        code = std::max(code, report_state(input));
    }
    for (const std::string& note : result.notes) {
        notice(note);
    }
    print_counts(output, result.counts);
    return code;
}

}  // namespace

void print_counts(const std::string& path, const Counts& counts) {
    fmt::print("{}: {} from {}\n", terminal_safe(path), counted(counts.records, "record"),
               counts.histories ? counted(*counts.histories, "history", "histories")
                                : "an unknown number of histories");
}

int run_filter(FilterCall call) {
    if (call.selection.fields || call.selection.table) {
        const Reader table = call.selection.of(open_skipping_damage(call.input));
        call.options.fields = call.selection.names(table.schema());
        call.options.table = call.selection.table.value_or("");
    }
    Rewritten result;
    with_progress("filtering", [&](const Progress& progress) {
        call.options.progress = progress;
        result = filter(call.input, call.output, call.selection.query, call.options);
    });
    return report(call.output, result);
}

int run_merge(MergeCall call) {
    const std::vector<std::filesystem::path> inputs(call.inputs.begin(), call.inputs.end());
    Rewritten result;
    with_progress("merging", [&](const Progress& progress) {
        call.options.progress = progress;
        result = merge(inputs, call.output, call.options);
    });
    return report(call.output, result);
}

int run_recover(const std::string& path) {
    const Recovery recovery = recover(path);
    if (recovery.was_closed) {
        notice(path + " is already closed, and was left as it is");
    } else if (recovery.torn_blocks > 0) {
        notice(fmt::format("{}: left out {} that the job had not finished writing", path,
                           counted(recovery.torn_blocks, "block")));
    }
    const Reader reader = open_skipping_damage(path);
    return report(path, {count_tables(reader), {reader}});
}

}  // namespace hlog::tool

#include <algorithm>
#include <map>
#include <set>

#include <hlog/progress.hpp>

#include "common/cli.hpp"
#include "common/progress_line.hpp"
#include "hlogdump/commands.hpp"

namespace hlog::dump {

namespace {

using tool::refuse;

constexpr const char* examples = R"(Examples:
  hlogdump run.hlog                                what the log holds
  hlogdump run.hlog --history 373                  every record of one history
  hlogdump run.hlog --where 'E > 1e6 && u[2] < 0' --count
  hlogdump run.hlog --ordered --fields history,r,E --format csv > run.csv
  hlogdump run.hlog --stats --weight wgt           means and standard errors
  hlogdump run.hlog --hist E --log --weight wgt --svg spectrum.svg
  hlogdump run.hlog --diff other.hlog --rtol 1e-12
  hlogdump run.hlog --follow --format jsonl        watch a running job

Exit codes:
  0  fine
  1  --diff found differences
  2  a wrong call, an unreadable file, or not a log
  3  damage was met; what is intact was still printed
  4  --verify, --follow: no damage found, but the log was never closed)";

tool::ExitCode show_count(const Reader& reader, const Request& request, tool::Output& out) {
    out.print("{}\n", reader.count(request.selection.query).records);
    return tool::exit_ok;
}

tool::ExitCode show_digest(const Reader& reader, const Request& request, tool::Output& out) {
    out.print("{}\n", reader.digest(request.selection.query));
    return tool::exit_ok;
}

/// The flag that chooses a command, and the others that the command heeds.
struct Action {
    std::string flag;
    Command* command;
    std::string heeds;

    [[nodiscard]] bool takes(const std::string& other) const {
        return other == flag || (heeds + ' ').find(other + ' ') != std::string::npos;
    }
};

/// The first whose flag is given is chosen, and else the last.
std::vector<Action> actions() {
    const std::string filters = " --table --history --batch --rank --where";
    const std::string rows = filters + " --skip --limit --ordered --memory";
    return {
        {"--verify", verify, "--json --memory"},
        {"--diff", show_diff, "--json --rtol --fields --limit --memory" + filters},
        {"--digest", show_digest, filters},
        {"--count", show_count, rows},
        {"--stats", show_statistics, "--json --format --weight --fields" + rows},
        {"--hist", show_histogram,
         "--json --format --weight --bins --range --log --log-y --svg" + rows},
        {"--blocks", show_blocks, "--format --fields" + filters},
        {"--sizes", show_sizes, "--format --table --batch --rank"},
        {"--follow", follow, "--format --fields --skip --limit" + filters},
        {"--json", show_summary_json, rows},
        {"--format", show_records, "--fields" + rows},
        {"", show_first_records, "--fields" + rows},
    };
}

/// Refuses each flag that the command does not use.
Command* choose_command(const CLI::App& app, const Request& request) {
    std::vector<std::string> given;
    for (const CLI::Option* option : app.get_options()) {
        if (option->count() > 0 && option->nonpositional()) {
            given.push_back(option->get_name());
        }
    }
    if (given.empty() || given == std::vector<std::string>{"--table"}) {
        return show_overview;
    }
    const auto has = [&](const std::string& flag) { return app.count(flag) > 0; };
    const std::vector<Action> all = actions();
    const Action& action = *std::find_if(all.begin(), all.end() - 1,
                                         [&](const Action& each) { return has(each.flag); });
    for (const std::string& flag : given) {
        if (action.takes(flag)) {
            continue;
        }
        if (!action.flag.empty()) {
            refuse(flag + " does not go with " + action.flag + "; see hlogdump --help");
        }
        std::string owners;
        for (const Action& other : all) {
            owners += other.takes(flag) ? (owners.empty() ? "" : " or ") + other.flag : "";
        }
        refuse(fmt::format("{} needs {}", flag, owners));
    }
    if (has("--json") && has("--format")) {
        refuse("--json does not go with --format; choose one");
    }
    if (has("--memory") && !has("--ordered") && !has("--diff") && !has("--verify")) {
        refuse("--memory needs --ordered, --diff or --verify");
    }
    if (has("--log-y") && !has("--svg") &&
        (request.json || request.format.value_or(Format::table) != Format::table)) {
        refuse("--log-y needs a plot: add --svg, or leave out --format and --json");
    }
    return action.command;
}

Format parse_format(const std::string& text) {
    const std::map<std::string, Format> formats{
        {"table", Format::table}, {"csv", Format::csv}, {"jsonl", Format::jsonl}};
    if (!formats.contains(text)) {
        refuse("--format takes table, csv or jsonl, not '" + text + "'");
    }
    return formats.at(text);
}

Binning::Limits parse_limits(std::string_view text) {
    const std::size_t dots = text.find("..");
    if (dots == std::string_view::npos) {
        refuse(fmt::format("--range takes LOW..HIGH, not '{}'", text));
    }
    return {tool::parse_real("--range", text.substr(0, dots)),
            tool::parse_real("--range", text.substr(dots + 2))};
}

void add_flags(CLI::App& app, Request& request) {
    using Text = const std::string&;
    using tool::add_text;
    app.add_option("FILE", request.file, "The log")->required()->type_name("");

    app.option_defaults()->disable_flag_override();
    app.option_defaults()->group("What to print, instead of an overview");
    add_text(
        app, "--format", "table|csv|jsonl", [&](Text text) { request.format = parse_format(text); },
        "All selected records; or the rows of --blocks, --sizes, --stats, --hist");
    app.add_flag("--json", request.json,
                 "The summary as JSON; or --stats, --hist, --verify, --diff");
    app.add_flag("--blocks")->description("A line per block, with the min and max of --fields");
    app.add_flag("--sizes")->description("The bytes that each column takes in the file");
    app.add_flag("--count")->description("The number of selected records");
    app.add_flag("--stats")->description(
        "Min, max, sum, mean, deviation, sum per history and its error");
    app.add_option("--hist", request.hist, "A histogram of one column")->type_name("FIELD");
    app.add_flag("--verify")->description("Check everything; name what is lost, and repeated IDs");
    app.add_flag("--digest")
        ->description("A hash of the content, whatever the ranks and the order");
    app.add_option("--diff", request.other, "The histories and fields that differ")
        ->type_name("OTHER");
    app.add_flag("--follow")->description("Records as they are flushed, until the log closes");

    tool::add_selection_flags(app, request.selection);

    app.option_defaults()->group("For --stats, --hist and --diff");
    add_text(
        app, "--weight", "FIELD", [&](Text text) { request.weight = text; },
        "Weigh each record by this column");
    tool::add_count(app, "--bins", request.binning.bins, "The number of bins (20)");
    add_text(
        app, "--range", "LOW..HIGH",
        [&](Text text) { request.binning.limits = parse_limits(text); },
        "The bins' outer edges (the least and the greatest value)");
    app.add_flag("--log", request.binning.logarithmic, "Bins of equal width in the logarithm");
    app.add_flag("--log-y", request.log_y, "Draw the bars on a logarithmic scale");
    add_text(
        app, "--svg", "OUT", [&](Text text) { request.svg = text; },
        "Also write a plot with error bars");
    add_text(
        app, "--rtol", "X", [&](Text text) { request.rtol = tool::parse_real("--rtol", text); },
        "Floats agree within this relative difference (0)");
    app.option_defaults()->group("Options");
}

/// What the progress line says during `command`. Empty for those whose output shows their progress.
std::string_view activity_of(Command* command) {
    const std::map<Command*, std::string_view> activities{
        {verify, "verifying"},    {show_diff, "comparing"},      {show_digest, "hashing"},
        {show_count, "counting"}, {show_statistics, "tallying"}, {show_histogram, "tallying"}};
    return activities.contains(command) ? activities.at(command) : "";
}

/// Runs `work`, and shows on a terminal how far the library has come with it.
template <class Work>
auto showing_progress(std::string_view activity, const Work& work) {
    tool::ProgressLine line(activity);
    if (activity.empty() || !line.on_terminal()) {
        return work();
    }
    const ProgressScope scope(
        [&line](std::uint64_t done, std::uint64_t total) { line.update(done, total); });
    return work();
}

int run(int argc, char** argv) {
    CLI::App app("Shows what an hlog file holds. It never changes a log.", "hlogdump");
    Request request;
    add_flags(app, request);
    app.footer(examples);
    app.get_formatter()->column_width(28);
    if (!tool::parse_arguments(app, argc, argv)) {
        return tool::exit_ok;
    }
    Command* const command = choose_command(app, request);

    const Reader log =
        showing_progress("opening", [&] { return tool::open_skipping_damage(request.file); });
    const Reader reader = command == show_overview ? log : request.selection.of(log);
    if (!std::set{show_overview, show_summary_json, show_digest, show_diff, verify, follow}
             .contains(command)) {
        request.selection.note_table(log);
    }
    tool::Output out;
    const tool::ExitCode code =
        showing_progress(activity_of(command), [&] { return command(reader, request, out); });
    out.flush();
    if (command == verify || command == follow) {
        return code;
    }
    return std::max(code, tool::report_state(reader));
}

}  // namespace

}  // namespace hlog::dump

int main(int argc, char** argv) {
    return hlog::tool::run_program("hlogdump", [&] { return hlog::dump::run(argc, argv); });
}

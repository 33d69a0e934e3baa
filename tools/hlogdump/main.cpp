#include <algorithm>
#include <map>
#include <set>

#include <hlog/progress.hpp>

#include "common/cli.hpp"
#include "common/progress_line.hpp"
#include "hlogdump/axes.hpp"
#include "hlogdump/commands.hpp"

namespace hlog::dump {

namespace {

using tool::refuse;

constexpr const char* axis_group = "The bins of the --hist before them";

constexpr const char* examples = R"(Examples:
  hlogdump run.hlog                                what the log holds
  hlogdump run.hlog --history 373                  every record of one history
  hlogdump run.hlog --where 'E > 1e6 && u[2] < 0' --count
  hlogdump run.hlog --ordered --fields history,r,E --format csv > run.csv
  hlogdump run.hlog --stats --weight wgt           means and standard errors
  hlogdump run.hlog --hist E --log --weight wgt --svg spectrum.svg
  hlogdump a.hlog b.hlog --hist E --edges-file groups.txt --scale lethargy --svg both.svg
  hlogdump run.hlog --hist 'r[0]' --bins 40 --hist 'r[1]' --bins 40 --log-z --svg map.svg
  hlogdump run.hlog --hist 'sum(dE * (cell == 2))' pulse heights
  hlogdump run.hlog --total --weight 'any(cell == 1) && any(cell == 2)'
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
    const std::string sums = "--json --format --weight --errors --threads" + rows;
    return {
        {"--verify", verify, "--json --memory"},
        {"--diff", show_diff, "--json --rtol --fields --limit --memory" + filters},
        {"--digest", show_digest, filters},
        {"--count", show_count, rows},
        {"--stats", show_statistics, "--json --format --weight --fields --threads" + rows},
        {"--hist", show_histogram,
         sums + " --bins --range --log --edges --edges-file --integers --scale --log-y --log-z"
                " --svg --title --x-label --y-label --z-label --legend --value-range"},
        {"--total", show_histogram, sums},
        {"--blocks", show_blocks, "--format --fields" + filters},
        {"--sizes", show_sizes, "--format --table --batch --rank"},
        {"--follow", follow, "--format --fields --skip --limit" + filters},
        {"--json", show_summary_json, rows},
        {"--format", show_records, "--fields" + rows},
        {"", show_first_records, "--fields" + rows},
    };
}

/// Refuses each flag that the command does not use.
Command* choose_command(const CLI::App& app) {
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

ErrorsOver parse_errors(const std::string& text) {
    if (text != "histories" && text != "batches") {
        refuse("--errors takes histories or batches, not '" + text + "'");
    }
    return text == "batches" ? ErrorsOver::batches : ErrorsOver::histories;
}

/// Each --hist and each flag of its bins, with the value, in the order typed.
std::vector<std::pair<std::string, std::string>> axis_flags(const CLI::App& app) {
    std::vector<std::pair<std::string, std::string>> given;
    std::map<const CLI::Option*, std::size_t> used;
    for (const CLI::Option* option : app.parse_order()) {
        if (option->get_group() == axis_group || option->get_name() == "--hist") {
            given.emplace_back(option->get_name(), option->results().at(used[option]++));
        }
    }
    return given;
}

/// An option that may be repeated, with one value each time. CLI11 keeps the values.
void add_repeated(CLI::App& app, const std::string& flag, const std::string& placeholder,
                  const std::string& help) {
    tool::add_text(
        app, flag, placeholder, [](const std::string& /*text*/) {}, help)
        ->take_last();
}

void add_tally_flags(CLI::App& app, Request& request) {
    using Text = const std::string&;
    const auto add_optional = [&app](Text flag, Text placeholder,
                                     std::optional<std::string>& target, Text help) {
        tool::add_text(
            app, flag, placeholder, [&target](Text text) { target = text; }, help);
    };
    app.option_defaults()->group(axis_group);
    add_repeated(app, "--bins", "N", "The number of bins (20)");
    add_repeated(app, "--range", "LOW..HIGH",
                 "Their outer edges (the least and the greatest value)");
    app.add_flag("--log")->description("Bins of equal width in the logarithm");
    add_repeated(app, "--edges", "A,B,C", "These edges, rising or falling");
    add_repeated(app, "--edges-file", "FILE",
                 "The edges in a text file, such as a group structure");
    add_repeated(app, "--integers", "FIRST..LAST", "A bin for each whole number; .. for all");
    add_repeated(app, "--scale", "width|lethargy", "Divide each bin by this");

    app.option_defaults()->group("For --hist and --total");
    add_optional("--weight", "EXPR", request.weight, "What to add up (1); for --stats, a column");
    tool::add_text(
        app, "--errors", "histories|batches",
        [&](Text text) { request.errors = parse_errors(text); },
        "Whose spread gives the standard errors (histories)");
    tool::add_count(app, "--threads", request.threads, "How many to use (by the size of the log)");

    PlotRequest& plot = request.plot;
    app.option_defaults()->group("The plot of --hist");
    add_optional("--svg", "OUT", plot.svg, "Also write a plot with error bars, or a map");
    app.add_flag("--log-y", plot.log_y, "Draw the bars on a logarithmic scale");
    app.add_flag("--log-z", plot.log_z, "Colour a map on a logarithmic scale");
    tool::add_text(
        app, "--value-range", "LOW..HIGH",
        [&](Text text) { plot.values = parse_limits("--value-range", text); },
        "The ends of the scale of bars or of colours");
    add_optional("--title", "TEXT", plot.title, "The title");
    add_optional("--x-label", "TEXT", plot.x_label, "The label under it");
    add_optional("--y-label", "TEXT", plot.y_label, "The label on its left");
    add_optional("--z-label", "TEXT", plot.z_label, "The label of a map's colour bar");
    add_repeated(app, "--legend", "TEXT", "The name of a log in the legend; once for each");
}

void add_flags(CLI::App& app, Request& request) {
    using Text = const std::string&;
    using tool::add_text;
    app.add_option("FILE", request.files, "The log; for --hist and --total, one or more")
        ->required()
        ->type_name("");

    app.option_defaults()->disable_flag_override();
    app.option_defaults()->group("What to print, instead of an overview");
    add_text(
        app, "--format", "table|csv|jsonl", [&](Text text) { request.format = parse_format(text); },
        "All selected records; or the rows of --blocks, --sizes, --stats, --hist, --total");
    app.add_flag("--json", request.json,
                 "The summary as JSON; or --stats, --hist, --total, --verify, --diff");
    app.add_flag("--blocks")->description("A line per block, with the min and max of --fields");
    app.add_flag("--sizes")->description("The bytes that each column takes in the file");
    app.add_flag("--count")->description("The number of selected records");
    app.add_flag("--stats")->description(
        "Min, max, sum, mean, deviation, sum per history and its error");
    add_repeated(app, "--hist", "EXPR",
                 "A tally by a column or an expression; repeat for up to 4 axes");
    app.add_flag("--total")->description("A tally with no axis, such as a coincidence rate");
    app.add_flag("--verify")->description("Check everything; name what is lost, and repeated IDs");
    app.add_flag("--digest")
        ->description("A hash of the content, whatever the ranks and the order");
    app.add_option("--diff", request.other, "The histories and fields that differ")
        ->type_name("OTHER");
    app.add_flag("--follow")->description("Records as they are flushed, until the log closes");

    tool::add_selection_flags(app, request.selection);

    add_tally_flags(app, request);

    app.option_defaults()->group("For --diff");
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
    Command* const command = choose_command(app);
    if (request.files.size() > 1 && command != show_histogram) {
        refuse("only --hist and --total take several logs, and '" + request.files[1] +
               "' is a second");
    }
    request.axes = parse_axes(axis_flags(app));
    request.plot.legend = app["--legend"]->results();
    check_plot(request);

    const Reader log =
        showing_progress("opening", [&] { return tool::open_skipping_damage(request.files[0]); });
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

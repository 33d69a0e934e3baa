/// The command line of hlogtool. Each command parses into a struct that its own file runs.

#include <functional>
#include <memory>

#include "common/cli.hpp"
#include "hlogtool/convert.hpp"
#include "hlogtool/rewrite.hpp"

namespace hlog::tool {
namespace {

/// Set by the command that was given; returns the exit code.
using Action = std::function<int()>;

void add_force(CLI::App& command, bool& force) {
    command.add_flag("--force", force, "Replace OUT if it exists");
}

void add_salvage(CLI::App& command, bool& salvage) {
    command.add_flag("--salvage", salvage, "Take what is intact of damaged input, and exit with 3");
}

void add_import(CLI::App& app, Action& action) {
    const auto call = std::make_shared<ImportCall>();
    convert::ImportOptions& options = call->options;
    CLI::App& command = *app.add_subcommand(
        "import", "Make a log of a NumPy, HDF5, MCPL, IAEA, EGSnrc or TOPAS file");
    command
        .add_option("IN", call->input,
                    "A .npy, .h5, .mcpl, .mcpl.gz, .IAEAphsp, .egsphsp1 or .phsp file")
        ->required()
        ->type_name("");
    command.add_option("OUT", call->output, "The log to make")->required()->type_name("");
    add_text(
        command, "--key", "FIELD", [&options](const std::string& field) { options.key = field; },
        "The integer field that holds each row's history");
    add_text(
        command, "--batch-field", "FIELD",
        [&options](const std::string& field) { options.batch_field = field; },
        "The field that holds each row's run, where IDs restart with each");
    add_count(command, "--histories", options.histories,
              "How many were run, those with no row included");
    command
        .add_option("--dataset", options.dataset,
                    "Which HDF5 data set or group, if there are several")
        ->type_name("NAME");
    command.add_option("--unit", call->units, "The units of fields; no value is converted")
        ->type_name("FIELD=UNIT,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    add_memory(command, options.memory_bytes);
    add_storage_flags(command, options);
    add_force(command, options.force);
    command.footer(
        "The rows of one history may lie anywhere. Without --key the log does not know which rows\n"
        "belong together, and without --histories either, not how many histories there were.\n"
        "For CSV, Parquet, .npz and pandas' HDF5 files, it prints the Python line that converts "
        "them.\n\n"
        "Examples:\n"
        "  hlogtool import tracks.npy tracks.hlog --key history --unit E=eV,r=cm\n"
        "  hlogtool import surface_source.h5 source.hlog --dataset source_bank --histories 20000\n"
        "  hlogtool import geant4.hdf5 hits.hlog --key EventID --batch-field RunID\n"
        "  hlogtool import beam.mcpl.gz beam.hlog\n"
        "  hlogtool import linac.IAEAphsp linac.hlog");
    command.callback([call, &action] { action = [call] { return run_import(*call); }; });
}

void add_export(CLI::App& app, Action& action) {
    const auto call = std::make_shared<ExportCall>();
    CLI::App& command =
        *app.add_subcommand("export", "Make a NumPy, HDF5, MCPL, IAEA or CSV file of a log");
    command.add_option("IN", call->input, "The log to read")->required()->type_name("");
    command.add_option("OUT", call->output, "A .npy, .h5, .mcpl, .mcpl.gz, .IAEAphsp or .csv file")
        ->required()
        ->type_name("");
    command
        .add_option("--dataset", call->options.dataset, "The HDF5 data set's name (the table's)")
        ->type_name("NAME");
    add_text(
        command, "--as", "CODE",
        [call](const std::string& code) {
            if (CLI::detail::to_lower(code) != "openmc") {
                refuse("--as takes openmc, not '" + code + "'; OUT's ending names other formats");
            }
            call->options.as = convert::ExportAs::openmc;
        },
        "openmc: make the .h5 file a source for OpenMC");
    command
        .add_option("--map", call->mapping,
                    "Where a particle's fields come from: a column, a column*factor or a number")
        ->type_name("TO=FROM,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    add_force(command, call->options.force);
    add_salvage(command, call->salvage);
    add_selection_flags(command, call->selection);
    command.footer(
        "A particle's fields are pdgcode ekin x y z ux uy uz time weight, and optionally polx "
        "poly\n"
        "polz userflags. A log with these names or with OpenMC's needs no --map. That also takes\n"
        "position, direction and polarisation. For pdgcode it takes a name, a column of names, or\n"
        "a column and what its numbers mean: pdgcode=kind:openmc, pdgcode=kind:1=neutron:2=22.\n\n"
        "Examples:\n"
        "  hlogtool export run.hlog run.h5\n"
        "  hlogtool export beam.hlog source.h5 --as openmc\n"
        "  hlogtool export beam.hlog stage2.IAEAphsp --map z=90\n"
        "  hlogtool export run.hlog fast.npy --where 'E > 1e6' --fields history,r,E --ordered\n"
        "  hlogtool export run.hlog run.mcpl --map position=r,direction=u,weight=wgt,pdgcode=2112 "
        "\\\n"
        "      --map 'ekin=E*1e-6,time=time*1e3'");
    command.callback([call, &action] { action = [call] { return run_export(*call); }; });
}

void add_filter(CLI::App& app, Action& action) {
    const auto call = std::make_shared<FilterCall>();
    CLI::App& command = *app.add_subcommand("filter", "Make a new log of a selection");
    command.add_option("IN", call->input, "The log to read")->required()->type_name("");
    command.add_option("OUT", call->output, "The log to make")->required()->type_name("");
    add_storage_flags(command, call->options);
    add_force(command, call->options.force);
    add_salvage(command, call->options.salvage);
    add_selection_flags(command, call->selection);
    command.footer(
        "--where keeps the count of finished histories. --history, --batch and --rank make it\n"
        "that of the selected histories. --skip and --limit make it unknown.\n"
        "Of several tables, --where and --fields cut the one that --table names, and keep the "
        "rest.\n\n"
        "Examples:\n"
        "  hlogtool filter run.hlog fast.hlog --where 'E > 1e6 && u[2] < 0'\n"
        "  hlogtool filter run.hlog active.hlog --batch 50.. --fields history,r,E");
    command.callback([call, &action] { action = [call] { return run_filter(*call); }; });
}

void add_merge(CLI::App& app, Action& action) {
    const auto call = std::make_shared<MergeCall>();
    MergeOptions& options = call->options;
    CLI::App& command = *app.add_subcommand("merge", "Join logs into one compact log");
    command.add_option("OUT", call->output, "The log to make")->required()->type_name("");
    command.add_option("IN", call->inputs, "The logs to read")->required()->type_name("");
    command.add_flag("--ordered", options.ordered, "Sort by batch and key");
    add_memory(command, options.memory_bytes);
    command.add_flag("--renumber", options.renumber, "Give new IDs, so that none repeats");
    command.add_flag("--allow-same-seed", options.allow_same_seed,
                     "Accept inputs whose seed attributes are equal");
    command.add_flag("--allow-overlap", options.allow_overlap,
                     "Accept inputs that may hold the same histories of one log");
    add_storage_flags(command, options);
    add_force(command, options.force);
    add_salvage(command, options.salvage);
    command.footer(
        "Examples:\n"
        "  hlogtool merge all.hlog job-*.hlog --renumber\n"
        "  hlogtool merge sorted.hlog run.hlog --ordered --memory 1G\n"
        "  hlogtool merge archive.hlog run.hlog --compress small --precision 23\n"
        "  hlogtool merge intact.hlog damaged.hlog --salvage");
    command.callback([call, &action] { action = [call] { return run_merge(*call); }; });
}

void add_recover(CLI::App& app, Action& action) {
    const auto path = std::make_shared<std::string>();
    CLI::App& command = *app.add_subcommand("recover", "Append a footer to an unclosed log");
    command.add_option("FILE", *path, "The log of a job that was killed")
        ->required()
        ->type_name("");
    command.footer(
        "An unclosed log can be read and resumed as it is; the footer makes it open faster.\n\n"
        "Example:\n"
        "  hlogtool recover run.hlog");
    command.callback([path, &action] { action = [path] { return run_recover(*path); }; });
}

int run(int argc, char** argv) {
    CLI::App app("Makes hlog files, and other files from them.", "hlogtool");
    app.require_subcommand(0, 1);
    Action action = []() -> int { refuse("a command is required; see hlogtool --help"); };
    add_import(app, action);
    add_export(app, action);
    add_filter(app, action);
    add_merge(app, action);
    add_recover(app, action);
    app.footer(
        "An output appears under its name only when it is complete.\n"
        "Exit codes: 0 fine; 2 a wrong call or an unusable file; 3 damage was met.\n\n"
        "Examples:\n"
        "  hlogtool import tracks.npy run.hlog --key history\n"
        "  hlogtool export run.hlog run.h5\n"
        "  hlogtool filter run.hlog fast.hlog --where 'E > 1e6'\n"
        "  hlogtool merge all.hlog job-*.hlog --renumber\n"
        "  hlogtool recover run.hlog\n"
        "  hlogtool merge --help");
    return parse_arguments(app, argc, argv) ? action() : exit_ok;
}

}  // namespace
}  // namespace hlog::tool

int main(int argc, char** argv) {
    return hlog::tool::run_program("hlogtool", [&] { return hlog::tool::run(argc, argv); });
}

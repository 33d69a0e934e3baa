#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include <fmt/format.h>

#include <hlog/convert.hpp>
#include <hlog/reader.hpp>

#include "common/cli.hpp"
#include "common/text.hpp"
#include "mpi_program.hpp"
#include "replay/replay.hpp"
#include "writer_flags.hpp"

namespace {

namespace tool = hlog::tool;

constexpr const char* examples = R"(Examples:
  mpiexec -n 4 hlog-replay openmc_tracks.npy tracks.hlog --key history
  mpiexec -n 7 hlog-replay openmc_tracks.npy tracks.hlog --key history --allocator rma --replace
  hlogdump tracks.hlog --history 373)";

void replay_file(int argc, char** argv, hlog::Share rank) {
    std::string in;
    std::string out;
    std::string key;
    hlog::Options options;
    CLI::App app("Deals the histories of a recorded run out to the ranks, which log them.",
                 "hlog-replay");
    app.footer(examples);
    app.add_option("IN", in, "A structured array saved by NumPy (.npy)")->required()->type_name("");
    app.add_option("OUT", out, "The log to write")->required()->type_name("");
    app.add_option("--key", key, "The integer field that holds each row's history")
        ->required()
        ->type_name("FIELD");
    example::add_writer_flags(app, options);

    std::unique_ptr<hlog::convert::Table> table;
    example::all_or_none([&] {
        if (tool::parse_arguments(app, argc, argv, rank.index != 0)) {
            table = hlog::convert::with_key(hlog::convert::open_npy(in), key);
            if (std::error_code missing; std::filesystem::equivalent(in, out, missing)) {
                tool::refuse(out + " is the input; give the log another name");
            }
        }
    });
    if (!table) {
        return;
    }
    options.attributes = {{"replayed_from", in}};
    replay::replay(*table, out, options, rank);

    if (rank.index == 0) {
        for (const std::string& note : table->description().notes) {
            tool::notice(note);
        }
        const hlog::Counts counts = hlog::Reader(out).count();
        fmt::print("{}: {} in {}, written on {}\n", tool::terminal_safe(out),
                   tool::counted(counts.records, "record"),
                   tool::counted(counts.histories.value(), "history", "histories"),
                   tool::counted(rank.count, "rank"));
    }
}

}  // namespace

int main(int argc, char** argv) {
    return example::run_mpi_program("hlog-replay",
                                    [&](hlog::Share rank) { replay_file(argc, argv, rank); });
}

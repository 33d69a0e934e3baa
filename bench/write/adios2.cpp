/// ADIOS2's BP5 engine: a step per block, which it writes from the caller's buffer.

#include <adios2_c.h>

#include "method.hpp"

namespace bench {
namespace {

void check(adios2_error status) {
    require(status == adios2_error_none, "an ADIOS2 call");
}

enum class Way : std::uint8_t { plain, direct, one_file };

/// Opens the output, and has `pass` visit the blocks with a visitor that makes a step of each.
template <class Pass>
void step_through(const Job& job, Way way, adios2_mode mode, Pass pass) {
    adios2_adios* adios = adios2_init_mpi(MPI_COMM_WORLD);
    adios2_io* io = adios2_declare_io(adios, "bench");
    const std::string parameters =
        "AggregationType=EveryoneWrites,MinDeferredSize=4096,StatsLevel=0,Profile=Off" +
        (",NumAggregators=" + std::to_string(job.ranks)) +
        (way == Way::direct     ? ",DirectIO=On,DirectIOAlignOffset=4096"
         : way == Way::one_file ? ",NumSubFiles=1"
                                : "");
    check(adios2_set_engine(io, "BP5"));
    check(adios2_set_parameters(io, parameters.c_str()));
    const bool writing = mode == adios2_mode_write;
    if (writing) {
        const std::size_t count = 1;
        adios2_define_variable(io, "records", adios2_type_uint8_t, 1, nullptr, nullptr, &count,
                               adios2_constant_dims_false);
    }
    adios2_engine* engine = adios2_open(io, job.shared_file().c_str(), mode);
    require(engine != nullptr, "adios2_open");

    pass([&](const Block& block) {
        adios2_step_status status = adios2_step_status_ok;
        check(adios2_begin_step(engine, writing ? adios2_step_mode_append : adios2_step_mode_read,
                                -1, &status));
        adios2_variable* variable = adios2_inquire_variable(io, "records");
        if (writing) {
            const std::size_t count = block.bytes.size();
            check(adios2_set_selection(variable, 1, nullptr, &count));
            check(adios2_put(engine, variable, block.bytes.data(), adios2_mode_deferred));
        } else {
            check(adios2_set_block_selection(variable, job.rank));
            check(adios2_get(engine, variable, block.bytes.data(), adios2_mode_deferred));
        }
        check(adios2_end_step(engine));
    });
    check(adios2_close(engine));
    check(adios2_finalize(adios));
}

template <Way Chosen>
void write_bp5(const Job& job) {
    step_through(job, Chosen, adios2_mode_write,
                 [&](const BlockVisit& put) { write_blocks(job, put); });
    const int subfile = Chosen == Way::one_file ? 0 : job.rank;
    sync_if_wanted(job, job.shared_file() + "/data." + std::to_string(subfile));
    if (job.rank == 0) {
        for (const char* metadata : {"/md.0", "/mmd.0", "/md.idx"}) {
            sync_if_wanted(job, job.shared_file() + metadata);
        }
    }
}

void read_bp5(const Job& job, const Visit& visit) {
    step_through(job, Way::plain, adios2_mode_read,
                 [&](const BlockVisit& get) { read_blocks(job, visit, get); });
}

const Registration bp5("adios2", {"ADIOS2 " ADIOS2_VERSION_STR
                                  " BP5; a file per rank (`EveryoneWrites`); a collective step per "
                                  "block, deferred puts without a copy, no statistics, no profile",
                                  1 << 20, write_bp5<Way::plain>, read_bp5});
const Registration direct("adios2-direct", {"as `adios2`, with `DirectIO`", 16 << 20,
                                            write_bp5<Way::direct>, read_bp5});
const Registration one_file("adios2-one-file",
                            {"as `adios2`, with all data in one file (`NumSubFiles=1`)", 4 << 20,
                             write_bp5<Way::one_file>, read_bp5});

}  // namespace
}  // namespace bench

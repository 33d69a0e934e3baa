// Writes the histories that the programs beside it write, reads them back, and prints the digest
// and the sum of r[1]. With WITH_MPI, the ranks take the histories in turn.

#include <cstdio>
#include <vector>

#include <hlog/reader.hpp>
#include <hlog/writer.hpp>
#ifdef WITH_MPI
#include <hlog/mpi/writer.hpp>
#endif

enum class Kind : std::int32_t { neutron = 1, photon = 2 };

struct Cell {
    std::uint8_t level;
    std::int16_t index;
};

struct Step {
    std::uint64_t history;
    Kind kind;
    double r[3];
    float m[2][3];
    char tag[6];
    bool alive;
    Cell cells[2];
};

inline auto hlog_describe(hlog::Tag<Kind>) {
    return hlog::enumeration<Kind>({{"neutron", Kind::neutron}, {"photon", Kind::photon}});
}

inline auto hlog_describe(hlog::Tag<Cell>) {
    return hlog::record(hlog::field("level", &Cell::level), hlog::field("index", &Cell::index));
}

inline auto hlog_describe(hlog::Tag<Step>) {
    return hlog::record(hlog::key("history", &Step::history), hlog::field("kind", &Step::kind),
                        hlog::field("r", &Step::r, "cm"), hlog::field("m", &Step::m),
                        hlog::field("tag", &Step::tag), hlog::field("alive", &Step::alive),
                        hlog::field("cells", &Step::cells));
}

int main(int argc, char** argv) {
    const char* path = argv[argc - 1];
    const hlog::Options options{.attributes = {{"seed", std::int64_t{7}}, {"code", "same"}}};
    int rank = 0;
    int ranks = 1;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hlog::mpi::Writer<Step> log(MPI_COMM_WORLD, path, options);
#else
    hlog::Writer<Step> log(path, options);
#endif
    for (int id = rank; id < 200; id += ranks) {
        if (id >= 100 && log.batch() == 0) {
            log.set_batch(1);
        }
        std::vector<Step> steps;
        steps.reserve(3);
        for (int i = 0; i < id % 4; ++i) {
            steps.push_back({std::uint64_t(id),
                             Kind(1 + i % 2),
                             {0.5 * id, 1.0 * i, -1},
                             {{1, 2, 3}, {4, 5, float(id)}},
                             {'a', char(i == 0 ? 0 : 'b')},
                             i == 0,
                             {{200, std::int16_t(-id)}, {1, std::int16_t(i)}}});
        }
        steps.size() == 1 ? log.append(steps[0]) : log.append(id, steps);
    }
    log.close({{"keff", 1.25}});
#ifdef WITH_MPI
    MPI_Finalize();
#endif

    if (rank == 0) {
        const hlog::Reader reader(path);
        double sum = 0;
        for (const Step& step : reader.records<Step>()) {
            sum += step.r[1];
        }
        std::printf("%s %.1f\n", reader.digest().c_str(), sum);
    }
}

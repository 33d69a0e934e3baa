#include "mpi_program.hpp"

#include <cstdint>
#include <exception>
#include <string>

#include <hlog/error.hpp>

#include "common/output.hpp"
#include "common/program.hpp"

namespace example {

namespace {

hlog::Share place_in_world() {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return {static_cast<std::uint64_t>(rank), static_cast<std::uint64_t>(ranks)};
}

}  // namespace

void all_or_none(const std::function<void()>& step) {
    const hlog::Share place = place_in_world();
    int first_failed = static_cast<int>(place.count);
    std::string message;
    try {
        step();
    } catch (const std::exception& error) {
        message = error.what();
        first_failed = static_cast<int>(place.index);
    }
    MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first_failed == static_cast<int>(place.count)) {
        return;
    }
    int length = static_cast<int>(message.size());
    MPI_Bcast(&length, 1, MPI_INT, first_failed, MPI_COMM_WORLD);
    message.resize(length);
    MPI_Bcast(message.data(), length, MPI_CHAR, first_failed, MPI_COMM_WORLD);
    throw hlog::Error(hlog::ErrorCode::aborted, message);
}

int run_mpi_program(std::string_view name, const std::function<void(hlog::Share)>& body) {
    return hlog::tool::run_program(name, [&] {
        MPI_Init(nullptr, nullptr);
        const hlog::Share place = place_in_world();
        int code = hlog::tool::exit_ok;
        try {
            all_or_none([&] {
                body(place);
                hlog::tool::Output().flush();
            });
        } catch (const hlog::Error& error) {
            // Before MPI_Finalize: a launcher may end all ranks once the first has exited.
            if (place.index == 0) {
                hlog::tool::notice(error.what());
            }
            code = hlog::tool::exit_error;
        }
        MPI_Finalize();
        return code;
    });
}

}  // namespace example

#include "hlogdoctor/job.hpp"

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <thread>

#include <fmt/format.h>

namespace hlog::doctor {

int rank() {
    int value = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &value);
    return value;
}

int ranks() {
    int value = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &value);
    return value;
}

void tell(const Finding& finding) {
    if (rank() == 0) {
        std::fputs(encode(finding).c_str(), stdout);
        std::fflush(stdout);
    }
}

std::string first_text(std::string mine) {
    int first = mine.empty() ? ranks() : rank();
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first < ranks()) {
        int length = static_cast<int>(mine.size());
        MPI_Bcast(&length, 1, MPI_INT, first, MPI_COMM_WORLD);
        mine.resize(length);
        MPI_Bcast(mine.data(), length, MPI_CHAR, first, MPI_COMM_WORLD);
    }
    return mine;
}

void together(const std::function<void()>& step, ErrorCode code) {
    std::string problem;
    try {
        step();
    } catch (const std::exception& error) {
        problem = fmt::format("rank {}: {}", rank(), error.what());
    }
    if (problem = first_text(problem); !problem.empty()) {
        throw Error(code, problem);
    }
}

double slowest(const std::function<void()>& step) {
    double seconds = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    together([&] {
        const double start = MPI_Wtime();
        step();
        seconds = MPI_Wtime() - start;
    });
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

bool waits_for_rank_0(const std::function<void()>& step) {
    const auto step_on_others = [&] {
        if (rank() != 0) {
            step();
        }
    };
    const double nap = 1 + 4 * slowest(step_on_others);
    double taken = 0;
    together([&] {
        if (rank() == 0) {
            std::this_thread::sleep_for(std::chrono::duration<double>(nap));
            return;
        }
        std::this_thread::sleep_for(std::chrono::duration<double>(nap / 5));  // Let it leave MPI.
        const double start = MPI_Wtime();
        step();
        taken = MPI_Wtime() - start;
    });
    MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return taken > 0.6 * nap;
}

void check_mpi(int result, const char* call) {
    if (result != MPI_SUCCESS) {
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        MPI_Error_class(result, &result);
        MPI_Error_string(result, text.data(), &length);
        throw Error(ErrorCode::io, fmt::format("{}: {}", call, text.data()));
    }
}

void check_system(bool succeeded, const std::string& what) {
    if (!succeeded) {
        throw Error(ErrorCode::io, fmt::format("{}: {}", what, std::strerror(errno)));
    }
}

Stream open_stream(const std::filesystem::path& path, const char* mode) {
    const std::string what = "cannot open " + path.string();
    Stream stream(std::fopen(path.c_str(), mode), std::fclose);
    check_system(stream != nullptr, what);
    std::setvbuf(stream.get(), nullptr, _IONBF, 0);
    return stream;
}

}  // namespace hlog::doctor

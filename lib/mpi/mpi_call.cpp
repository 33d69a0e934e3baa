#include "mpi/mpi_call.hpp"

#include <algorithm>

#include "model/message.hpp"

namespace hlog::mpi {

std::string error_text(int result) {
    std::string text(MPI_MAX_ERROR_STRING, '\0');
    int length = 0;
    MPI_Error_string(result, text.data(), &length);
    text.resize(static_cast<std::size_t>(length));
    std::replace(text.begin(), text.end(), '\n', ' ');
    return text;
}

void check(int result, const char* action) {
    if (result != MPI_SUCCESS) {
        raise(ErrorCode::io, "cannot ", action, ": ", error_text(result));
    }
}

bool is_running() {
    int initialized = 0;
    int finalized = 0;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized != 0 && finalized == 0;
}

ThreadGate::ThreadGate() {
    MPI_Query_thread(&level_);
}

bool ThreadGate::this_thread_may_call() const {
    // Any thread may ask these questions, whatever the level.
    int is_main = 0;
    return is_running() &&
           (any_thread_may_call() || (MPI_Is_thread_main(&is_main) == MPI_SUCCESS && is_main != 0));
}

std::unique_lock<std::mutex> ThreadGate::enter() const {
    if (!this_thread_may_call()) {
        raise(ErrorCode::unsupported, "this needs MPI, which ",
              is_running() ? "only the main thread may call below MPI_THREAD_SERIALIZED"
                           : "has been finalized");
    }
    static std::mutex all_logs;
    return level_ == MPI_THREAD_SERIALIZED ? std::unique_lock(all_logs)
                                           : std::unique_lock<std::mutex>();
}

Hints::Hints(const std::map<std::string, std::string>& hints) {
    // MPI reports a bad key or value to a handler that by default ends the job.
    const auto fits = [](const std::string& text, std::size_t limit) {
        return !text.empty() && text.size() < limit && text.find('\0') == std::string::npos;
    };
    for (const auto& [name, value] : hints) {
        if (!fits(name, MPI_MAX_INFO_KEY) || !fits(value, MPI_MAX_INFO_VAL)) {
            raise(ErrorCode::invalid_argument, "the name or the value of the hint '", name.c_str(),
                  "' is empty, holds a NUL, or is too long for MPI");
        }
    }
    MPI_Info_create(&info_);
    MPI_Info_set(info_, "cb_buffer_size", "65536");  // hlog does no collective I/O.
    for (const auto& [name, value] : hints) {
        MPI_Info_set(info_, name.c_str(), value.c_str());
    }
#ifdef OPEN_MPI
    // Older releases of OMPIO know the standard's hints only by names of their own.
    for (const auto& [standard, own] : {std::pair("striping_unit", "stripe_size"),
                                        std::pair("striping_factor", "stripe_width")}) {
        if (hints.contains(standard) && !hints.contains(own)) {
            MPI_Info_set(info_, own, hints.at(standard).c_str());
        }
    }
#endif
    MPI_Info_set(info_, "romio_no_indep_rw", "false");
}

}  // namespace hlog::mpi

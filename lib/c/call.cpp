#include "c/call.hpp"

#include <new>

#include "model/per_thread.hpp"

namespace hlog::c {

namespace {

static_assert(HLOG_INVALID_ARGUMENT == static_cast<int>(ErrorCode::invalid_argument) &&
              HLOG_ABORTED == static_cast<int>(ErrorCode::aborted));

constexpr const char* out_of_memory = "out of memory";

thread_local const char* latest = "";

struct Message {
    std::string text;
    ~Message() { latest = ""; }
};

hlog_status keep(hlog_status status, const char* text) noexcept {
    try {
        auto* kept = per_thread<Message>();
        if (kept == nullptr) {  // The thread is ending, so nothing would free this one.
            thread_local auto* const last = new Message;
            kept = last;
        }
        latest = (kept->text = text).c_str();
    } catch (const std::bad_alloc&) {
        latest = out_of_memory;
    }
    return status;
}

}  // namespace

hlog_status current_failure() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return keep(static_cast<hlog_status>(error.code()), error.what());
    } catch (const std::bad_alloc&) {
        return keep(HLOG_LIMIT, out_of_memory);
    } catch (const std::exception& error) {
        return keep(HLOG_IO, error.what());
    } catch (...) {
        return keep(HLOG_IO, "an exception of unknown type");
    }
}

void refuse(const char* argument, const char* fault) {
    raise(ErrorCode::invalid_argument, "'", argument, "' ", fault);
}

}  // namespace hlog::c

const char* hlog_message(void) {
    return hlog::c::latest;
}

const char* hlog_version(void) {
    return HLOG_VERSION;
}

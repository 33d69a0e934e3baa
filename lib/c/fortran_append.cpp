#include "c/fortran_append.hpp"

#include <array>
#include <utility>

#include "c/call.hpp"
#include "c/writer.hpp"
#include "write/stream.hpp"

namespace hlog::c {
namespace {

/// Out of line, so that the short way needs no stack frame.
[[gnu::noinline]] hlog_status append_or_report(write::Stream* stream, const void* record,
                                               void (*on_failure)(hlog_status)) {
    const hlog_status status = call([&] { stream->append(record); });
    if (status != HLOG_OK && on_failure != nullptr) {
        on_failure(status);
    }
    return status;
}

template <std::size_t Words>
hlog_status append_words(write::Stream* stream, const void* record,
                         void (*on_failure)(hlog_status)) {
    return stream->try_append(record, 8 * Words) ? HLOG_OK
                                                 : append_or_report(stream, record, on_failure);
}

template <std::size_t... Words>
constexpr auto appends_by_words(std::index_sequence<Words...> /*sizes*/) {
    return std::array{&append_words<Words>...};
}

}  // namespace
}  // namespace hlog::c

hlog_fortran_append hlog_fortran_append_for(const hlog_writer* writer,
                                            hlog::write::Stream** stream) {
    static constexpr auto appends =
        hlog::c::appends_by_words(std::make_index_sequence<hlog::write::most_copied_words + 1>());
    *stream = &hlog::write::Stream::of(writer->appender);
    return appends[(*stream)->plain_bytes() / 8];
}

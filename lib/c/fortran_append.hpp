#pragma once

// For the Fortran module alone. It cannot inline `append`, so it jumps to a function that is made
// for the record's size and has nothing to look up or to come back for.

#include <hlog/hlog.h>

namespace hlog::write {
class Stream;
}

extern "C" {

/// As `hlog_append`, but takes no null record, and calls `on_failure` too unless that is null.
using hlog_fortran_append = hlog_status (*)(hlog::write::Stream* stream, const void* record,
                                            void (*on_failure)(hlog_status));

/// The function for an open `writer`, and the `stream` to call it with.
HLOG_API hlog_fortran_append hlog_fortran_append_for(const hlog_writer* writer,
                                                     hlog::write::Stream** stream);
}

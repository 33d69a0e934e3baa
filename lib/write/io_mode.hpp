#pragma once

// What `Options::io` means: which threads a writer has, through what they write, and how much
// memory lies between them.

#include <memory>

#include <hlog/options.hpp>

#include "write/block_queue.hpp"
#include "write/write_queue.hpp"

namespace hlog::detail {
class OpenLog;
}

namespace hlog::write {

/// Opens `log.thread_file` if the options call for it and it is not open yet.
void open_thread_file(detail::OpenLog& log);

/// The option, unless it is `direct` and the file system has refused that on this rank.
Io io_in_use(const detail::OpenLog& log);

/// For one appender. Null if it writes its blocks itself.
std::unique_ptr<BlockQueue> make_block_queue(const detail::OpenLog& log);

/// For one appender.
std::unique_ptr<WriteQueue> make_write_queue(const detail::OpenLog& log);

}  // namespace hlog::write

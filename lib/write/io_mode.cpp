#include "write/io_mode.hpp"

#include <algorithm>

#include "format/run.hpp"
#include "write/open_log.hpp"

namespace hlog::write {
namespace {

// With the default sizes, these keep an appender within 16 MiB.
constexpr std::uint64_t gathered_bytes = 2 << 20;
constexpr std::uint64_t queued_block_bytes = 8 << 20;
constexpr std::uint64_t queued_block_bytes_if_gathering = 2 << 20;

constexpr std::size_t direct_writes = format::unordered_bytes / gathered_bytes;
// A device may finish all its writes at once, and would then idle until a buffer is filled again.
constexpr std::size_t waiting_writes = 2;

/// Gathering costs a copy. That pays where each write waits for a device or a server, and the page
/// cache does not gather by itself.
bool gathers_frames(const detail::OpenLog& log) {
    const bool is_default = log.options.io == Io::blocking && !log.layout.compressed;
    return io_in_use(log) == Io::direct || (!is_default && log.file->file_system().is_remote());
}

}  // namespace

void open_thread_file(detail::OpenLog& log) {
    if (log.options.io != Io::blocking && !log.thread_file) {
        log.thread_file =
            log.backend->open_for_threads(log.plan.name, log.options.io == Io::direct);
    }
}

Io io_in_use(const detail::OpenLog& log) {
    const Io chosen = log.options.io;
    return chosen == Io::direct && !log.thread_file->is_direct() ? Io::background : chosen;
}

std::unique_ptr<BlockQueue> make_block_queue(const detail::OpenLog& log) {
    if (log.options.io == Io::blocking) {
        return nullptr;
    }
    const std::uint64_t bytes =
        gathers_frames(log) ? queued_block_bytes_if_gathering : queued_block_bytes;
    const std::size_t blocks = std::clamp<std::uint64_t>(bytes / log.plan.block_bytes, 2, 16);
    return std::make_unique<BlockQueue>(log.layout, blocks,
                                        log.backend->make_workers(1, Load::computing));
}

std::unique_ptr<WriteQueue> make_write_queue(const detail::OpenLog& log) {
    const Io io = io_in_use(log);
    WriteQueue::Settings settings{.early_writeback = log.options.sync_on_close && io != Io::direct};
    std::unique_ptr<Workers> workers;
    if (gathers_frames(log)) {
        settings.write_bytes = std::min(gathered_bytes, log.plan.extent_bytes);
        if (io != Io::blocking) {
            // Only a direct run is allowed to complete its writes out of order.
            settings.buffers = direct_writes + (io == Io::direct ? waiting_writes : 0);
            workers =
                log.backend->make_workers(io == Io::direct ? direct_writes : 1, Load::waiting);
        }
    }
    // A disk may keep writes in its own cache until a sync. Servers are not asked for extra ones.
    const bool syncs_ahead =
        io != Io::blocking && log.options.sync_on_close && !log.file->file_system().is_remote();
    return std::make_unique<WriteQueue>(
        log.thread_file ? *log.thread_file : *log.file, settings, std::move(workers),
        syncs_ahead ? log.backend->make_workers(1, Load::waiting) : nullptr);
}

}  // namespace hlog::write

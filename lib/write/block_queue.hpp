#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "write/block_buffer.hpp"
#include "write/workers.hpp"

namespace hlog::write {

/// Passes an appender's full buffers to a background thread, and gives it empty ones in return.
class BlockQueue {
public:
    /// `worker` has one thread, and at most `capacity` blocks at a time.
    BlockQueue(const Layout& layout, std::size_t capacity, std::unique_ptr<Workers> worker)
        : layout_(layout), capacity_(capacity), worker_(std::move(worker)) {}

    /// Takes the histories out of `block`, which must be reset next, and has the thread call
    /// `write` with them. Waits while the queue is full. Raises what an earlier `write` has raised.
    void submit(BlockBuffer& block, std::function<void(BlockBuffer&)> write);

    /// Returns or raises once the thread has nothing left to do.
    void drain() { reclaim(0); }

private:
    /// Waits until at most `pending` blocks are queued.
    void reclaim(std::size_t pending);

    const Layout& layout_;
    std::size_t capacity_;
    std::deque<std::unique_ptr<BlockBuffer>> queued_;
    /// The last is used first: it is the likeliest to be in a cache, and so no more buffers are
    /// made than the storage's delays call for.
    std::vector<std::unique_ptr<BlockBuffer>> idle_;
    std::unique_ptr<Workers> worker_;  ///< Last, so that it ends before the buffers are freed.
};

}  // namespace hlog::write

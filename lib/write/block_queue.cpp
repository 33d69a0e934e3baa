#include "write/block_queue.hpp"

#include <utility>

namespace hlog::write {

void BlockQueue::submit(BlockBuffer& block, std::function<void(BlockBuffer&)> write) {
    reclaim(capacity_ - 1);
    if (idle_.empty()) {
        idle_.push_back(std::make_unique<BlockBuffer>(layout_));
    }
    BlockBuffer& full = *queued_.emplace_back(std::move(idle_.back()));
    idle_.pop_back();
    full.swap(block);
    worker_->post([&full, write = std::move(write)] { write(full); });
}

void BlockQueue::reclaim(std::size_t pending) {
    for (const std::size_t busy = worker_->wait(pending); queued_.size() > busy;
         queued_.pop_front()) {
        idle_.push_back(std::move(queued_.front()));
    }
}

}  // namespace hlog::write

#include "write/write_queue.hpp"

#include <sys/mman.h>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <utility>

namespace hlog::write {
namespace {

// Smaller writes come from frequent flushes, and are better left for the kernel to gather.
constexpr std::size_t writeback_bytes = 64 << 10;

constexpr std::uint64_t sync_ahead_bytes = 8 << 20;
constexpr std::size_t huge_page_bytes = 2 << 20;

/// Copies whole pages that only a device will read. Stores that bypass the cache need not fetch
/// what they overwrite, and leave the cache to the simulation.
void copy_past_cache(std::byte* to, format::ByteView from) {
#ifdef __x86_64__
    for (std::size_t at = 0; at < from.size(); at += sizeof(__m128i)) {
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from.data() + at)));
    }
    _mm_sfence();
#else
    std::memcpy(to, from.data(), from.size());
#endif
}

}  // namespace

WriteQueue::WriteQueue(io::File& file, const Settings& settings, std::unique_ptr<Workers> workers,
                       std::unique_ptr<Workers> syncer)
    : file_(file),
      settings_(settings),
      sent_to_(settings.buffers),
      syncer_(std::move(syncer)),
      workers_(std::move(workers)) {}

void WriteQueue::write(std::uint64_t offset, format::ByteView frame) {
    sync_ahead(frame.size());
    const std::size_t write_bytes = settings_.write_bytes;
    if (write_bytes == 0) {
        transfer(offset, frame);
        return;
    }
    if (offset != offset_ + gathered_.size()) {
        send();
        offset_ = offset;
    }
    while (!frame.empty()) {
        std::byte* const start = gathered_.empty() ? next_buffer() : gathered_.data();
        const std::size_t room = write_bytes - (offset_ + gathered_.size()) % write_bytes;
        const std::size_t bytes = std::min(room, frame.size());
        if (file_.is_direct()) {
            copy_past_cache(start + gathered_.size(), frame.first(bytes));
        } else {
            std::memcpy(start + gathered_.size(), frame.data(), bytes);
        }
        gathered_ = {start, gathered_.size() + bytes};
        frame = frame.subspan(bytes);
        if (bytes == room) {
            send();
        }
    }
}

void WriteQueue::drain() {
    send();
    if (workers_) {
        workers_->wait(0);
        sent_ = 0;  // A writer that flushes often touches only the first buffer.
    }
}

void WriteQueue::drain_before(std::uint64_t offset) {
    if (offset_ < offset) {
        send();
    }
    if (workers_) {
        // Offsets rise, so the writes from `offset` on are the latest.
        workers_->wait(std::count_if(sent_to_.begin(), sent_to_.end(),
                                     [offset](std::uint64_t to) { return to >= offset; }));
    }
}

void WriteQueue::sync_ahead(std::size_t bytes) {
    unsynced_bytes_ += bytes;
    if (syncer_ && unsynced_bytes_ >= sync_ahead_bytes && syncer_->wait(1) == 0) {
        syncer_->post([this] { file_.sync(); });
        unsynced_bytes_ = 0;
    }
}

std::byte* WriteQueue::next_buffer() {
    if (workers_) {
        workers_->wait(settings_.buffers - 1);
    }
    // A direct write pins its memory and lists it for the device, a page at a time. With huge
    // pages that costs next to nothing.
    const std::size_t bytes = settings_.buffers * settings_.write_bytes;
    if (memory_.size() == 0 && bytes % huge_page_bytes == 0) {
        memory_ = Buffer(huge_page_bytes);
        memory_.reserve(bytes);
        ::madvise(memory_.data(), bytes, MADV_HUGEPAGE);
    }
    memory_.reserve(bytes);
    return memory_.data() + sent_ % settings_.buffers * settings_.write_bytes;
}

void WriteQueue::send() {
    if (gathered_.empty()) {
        return;
    }
    const format::ByteView bytes = std::exchange(gathered_, {});
    const std::uint64_t offset = std::exchange(offset_, offset_ + bytes.size());
    if (workers_) {
        workers_->post([this, offset, bytes] { transfer(offset, bytes); });
        sent_to_[sent_++ % settings_.buffers] = offset;
    } else {
        transfer(offset, bytes);
    }
}

void WriteQueue::transfer(std::uint64_t offset, format::ByteView bytes) const {
    file_.write(offset, bytes);
    if (settings_.early_writeback && bytes.size() >= writeback_bytes) {
        file_.start_writeback(offset, bytes.size());
    }
}

}  // namespace hlog::write

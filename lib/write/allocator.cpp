// How a writer puts its frames into the file under each kind of allocator.

#include "write/allocator.hpp"

#include <algorithm>

#include "write/frame_writer.hpp"

namespace hlog::write {
namespace {

constexpr std::uint64_t preallocated_bytes = 32 << 20;

class ExtentWriter final : public FrameWriter {
public:
    ExtentWriter(const Target& target, ExtentAllocator& allocator)
        : FrameWriter(target, 0),
          allocator_(allocator),
          extents_(target.start, target.extent_bytes, target.ramp) {
        limit_ = 0;
    }

    void release() override {
        if (room() != 0) {
            target().file->release(next_, room());
            limit_ = next_;
        }
    }

private:
    void make_room(std::uint64_t bytes) override {
        const Target& to = target();
        while (room() < bytes) {
            release();
            if (to.queue != nullptr && !to.file->file_system().fences_lost_hosts) {
                to.queue->drain_before(extent_begin_);
            }
            to.file->send_writes_before(extent_begin_);
            const std::uint64_t number = allocator_.claim();
            const ExtentMap::Extent extent = extents_.at(number);
            next_ = extent_begin_ = extent.begin;
            limit_ = extent.end;
            preallocate(number - std::min(number, extents_.small_extents()));
        }
    }

    /// Each preallocation stops all writes to the file. So once a dense file is large, one writer
    /// preallocates for the next few claims, whoever makes them. Closing cuts off what is left.
    void preallocate(std::uint64_t number) {
        const Target& to = target();
        const std::uint64_t together =
            std::max<std::uint64_t>(preallocated_bytes / to.extent_bytes, 1);
        if (!allocator_.is_dense() || number < together) {
            to.file->preallocate(next_, room());
        } else if (number % together == 0) {
            to.file->preallocate(next_, together * to.extent_bytes);
        }
    }

    ExtentAllocator& allocator_;
    ExtentMap extents_;
    std::uint64_t extent_begin_ = 0;
};

class AppendingWriter final : public FrameWriter {
public:
    AppendingWriter(const Target& target, FrameAppender& appender)
        : FrameWriter(target, 0), appender_(appender) {}

    [[nodiscard]] std::optional<std::uint64_t> end() const override { return std::nullopt; }

private:
    void put(std::uint64_t /*offset*/, format::ByteView frame) override { appender_.append(frame); }

    FrameAppender& appender_;
};

}  // namespace

std::unique_ptr<FrameWriter> ExtentAllocator::make_writer(const Target& target) {
    return std::make_unique<ExtentWriter>(target, *this);
}

std::unique_ptr<FrameWriter> FrameAppender::make_writer(const Target& target) {
    return std::make_unique<AppendingWriter>(target, *this);
}

}  // namespace hlog::write

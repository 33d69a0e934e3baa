#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <hlog/export.hpp>

namespace hlog::write {

class FrameWriter;
struct Target;

/// Gives each writer space of its own in the file. Threads may use it at once. Destroying it is
/// never collective.
class HLOG_API Allocator {
public:
    virtual ~Allocator() = default;

    /// For one thread. This allocator must outlive its use.
    virtual std::unique_ptr<FrameWriter> make_writer(const Target& target) = 0;

    /// Collective. The last call.
    virtual void close() {}
};

/// Hands out extents, which each writer fills with its frames.
class HLOG_API ExtentAllocator : public Allocator {
public:
    std::unique_ptr<FrameWriter> make_writer(const Target& target) final;

    /// The number of an extent that nobody else gets. Numbers start at 0, and each writer's rise.
    virtual std::uint64_t claim() = 0;

    /// Whether all writers together take the numbers in order, and leave none out.
    [[nodiscard]] virtual bool is_dense() const { return false; }
};

/// Places each frame itself, so writers do not learn their frames' offsets.
class HLOG_API FrameAppender : public Allocator {
public:
    std::unique_ptr<FrameWriter> make_writer(const Target& target) final;

    /// Writes a frame after all that any rank has appended.
    virtual void append(std::span<const std::byte> frame) = 0;
};

/// The default allocator. Host j of H takes extents j, j + H, j + 2H and so on, by a counter that
/// its ranks share. Unless a subclass says otherwise, there is one host with one rank.
class HLOG_API FetchAdd : public ExtentAllocator {
public:
    using Counter = std::atomic<std::uint64_t>;
    static_assert(Counter::is_always_lock_free, "processes cannot share a counter with a lock");

    std::uint64_t claim() override {
        return host_ + hosts_ * counter_->fetch_add(1, std::memory_order_relaxed);
    }

    [[nodiscard]] bool is_dense() const override { return hosts_ == 1; }

protected:
    std::uint64_t host_ = 0;
    std::uint64_t hosts_ = 1;
    Counter own_counter_ = 0;
    Counter* counter_ = &own_counter_;
};

}  // namespace hlog::write

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <hlog/export.hpp>

namespace hlog::write {

/// Gives each writer space of its own in the file. Threads may use it at once. Destroying it is
/// never collective.
///
/// An allocator either hands out extents, through `claim`, or places frames itself, through
/// `append`. Only one of the two is called.
class HLOG_API Allocator {
public:
    virtual ~Allocator() = default;

    [[nodiscard]] virtual bool places_frames() const { return false; }

    /// The number of an extent that nobody else gets. Numbers start at 0, and each writer's rise.
    virtual std::uint64_t claim() { return 0; }

    /// Writes a frame after all that any rank has appended, without learning where.
    virtual void append(std::span<const std::byte> /*frame*/) {}

    /// Collective. The last call.
    virtual void close() {}
};

}  // namespace hlog::write

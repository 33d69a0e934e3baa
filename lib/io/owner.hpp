#pragma once

#include <cstdint>

#include <hlog/export.hpp>

namespace hlog::io {

/// Remembers the process that made it. `fork` copies every object into the child, where one that
/// stands for a file must leave that file alone.
class HLOG_API Owner {
public:
    Owner();

    /// True in a process that was forked since. Makes no system call.
    [[nodiscard]] bool is_parent() const noexcept;

private:
    std::uint64_t generation_;
};

}  // namespace hlog::io

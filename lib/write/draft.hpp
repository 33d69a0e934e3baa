#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <hlog/attributes.hpp>

#include "write/packer.hpp"

namespace hlog::write {

class Stream;
struct Drafts;

/// What a `RawOpenHistory` holds.
struct Draft {
    std::uint64_t id = 0;
    std::vector<Bytes> tables{};     ///< Packed records.
    std::size_t bytes = 0;           ///< In all of them.
    std::shared_ptr<Drafts> home{};  ///< Null while it is idle.
};

/// What the open histories of one appender share. They may outlive it.
struct Drafts {
    Stream* stream = nullptr;  ///< Null once the writer is gone.
    std::vector<Packer> packers{};
    std::string subject{};
    std::vector<std::unique_ptr<Draft>> idle{};  ///< Their memory serves later histories.
    std::atomic<std::uint64_t> open = 0;
    std::atomic<std::uint64_t> dropped = 0;  ///< Destroyed while open.
};

}  // namespace hlog::write

#pragma once

// What differs between file systems, and how to tell which one a file is on.

#include <cstdint>
#include <optional>

#include <hlog/export.hpp>

namespace hlog::io {

/// The defaults describe a disk of this host's own.
struct FileSystem {
    enum class Type : std::uint8_t { local, nfs, lustre, other };

    Type type = Type::local;
    /// Whether a lock that this host takes, or fails to find, is known to hold for all hosts.
    bool has_global_locks = true;
    /// Whether `fallocate` speeds writes up. Over a network it stalls them for a round trip.
    bool preallocation_helps = false;
    /// Whether the servers discard the cached writes of a host that they have lost touch with.
    bool fences_lost_hosts = true;

    /// Whether other hosts may cache parts of the same file.
    [[nodiscard]] bool is_remote() const { return type != Type::local; }
};

/// Assumes the worst of a file system that it does not know.
FileSystem file_system_of(int descriptor);

/// The stripe size in a file's layout on Lustre or CephFS. Of several, the largest.
HLOG_API std::optional<std::uint64_t> layout_stripe_bytes(int descriptor);

}  // namespace hlog::io

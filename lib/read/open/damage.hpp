#pragma once

// Describes blocks and damage for messages.

#include <optional>
#include <string>

#include <hlog/error.hpp>
#include <hlog/info.hpp>

#include "read/open/run.hpp"

namespace hlog::read {

/// Runs `read`. If it raises `ErrorCode::damaged`, returns the message instead.
template <class Read>
[[nodiscard]] std::optional<std::string> damage_in(Read&& read) {
    try {
        read();
        return std::nullopt;
    } catch (const Error& error) {
        if (error.code() != ErrorCode::damaged) {
            throw;
        }
        return error.what();
    }
}

BlockInfo describe_block(const Run& run, const format::Entry& entry, const Layout& layout);

/// "rank 3 in run 0", with the thread if the run has several.
std::string writer_name(const Run& run, std::uint64_t writer);

Damage lost_block(const Run& run, const format::Entry& entry, const Layout& layout,
                  const std::string& problem);

/// Raises `damage` as an error that says how to read what is intact.
[[noreturn]] void raise_damage(const Damage& damage);

}  // namespace hlog::read

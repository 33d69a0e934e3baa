#pragma once

// Puts names to blocks, and to what is lost.

#include <optional>
#include <string>

#include <hlog/error.hpp>
#include <hlog/info.hpp>

#include "read/run.hpp"

namespace hlog::read {

/// Runs `read`. If it raises `ErrorCode::damaged`, returns the message instead.
template <class Read>
[[nodiscard]] std::optional<std::string> problem_with(Read&& read) {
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

/// Raises `damage` as an error that names the ways out.
[[noreturn]] void raise_damage(const Damage& damage);

}  // namespace hlog::read

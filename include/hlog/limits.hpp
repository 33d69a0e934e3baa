#pragma once

#include <cstddef>

/// Input past one of these is refused with `ErrorCode::limit`.
namespace hlog::limits {

inline constexpr std::size_t record_bytes = std::size_t{1} << 20;
inline constexpr std::size_t fields = 4096;     ///< Nested ones included.
inline constexpr std::size_t nesting = 32;      ///< Of structures, and of one field's dimensions.
inline constexpr std::size_t name_bytes = 255;  ///< Of a field, a unit or an enumerator.
inline constexpr std::size_t enumerators = 32768;  ///< In one schema.
inline constexpr std::size_t history_bytes = std::size_t{1} << 30;
inline constexpr std::size_t attribute_bytes = std::size_t{16} << 20;  ///< In one run.
inline constexpr std::size_t filter_bytes = std::size_t{64} << 10;     ///< Of any expression.
inline constexpr std::size_t filter_nesting = 256;
inline constexpr std::size_t history_functions = 64;  ///< In one expression.
inline constexpr std::size_t axes = 4;                ///< Of a tally.
inline constexpr std::size_t threads = 4096;          ///< Appenders on one rank.
inline constexpr std::size_t tables = 64;

/// Only this many columns get a min and a max. Wider records are still accepted.
inline constexpr std::size_t bounded_columns = 256;
/// Of those columns, in all of a log's tables together.
inline constexpr std::size_t all_bounded_columns = 2048;

}  // namespace hlog::limits

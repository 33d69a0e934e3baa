#pragma once

/// What the converters share.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <hlog/convert.hpp>
#include <hlog/error.hpp>

#include "io/scratch.hpp"
#include "model/message.hpp"

namespace hlog::convert {

/// How many rows to move at a time: about 1 MiB.
inline std::size_t piece_rows(std::size_t row_bytes) {
    return std::max<std::size_t>(1, (std::size_t{1} << 20) / row_bytes);
}

/// Text from a file, in quotes and cut to a length that suits a message.
std::string in_quotes(std::string_view text);

/// Raises `ErrorCode::unsupported`: "field 'name' `problem`".
[[noreturn]] void refuse_field(const std::string& name, const std::string& problem);

/// The size of a regular file that can be read. Otherwise raises an error that names it.
std::uint64_t input_bytes(const std::filesystem::path& path);

/// The first 64 KiB of a file, or as much as it has.
std::string first_bytes(const std::filesystem::path& path);

/// Whether the name ends so, in any case. `ending` is in lower case.
bool has_ending(const std::filesystem::path& path, std::string_view ending);

/// Gives `table` the batches that a column says, and returns false if it has those already. Rows
/// that do not come batch by batch are put in that order, in a file in `TMPDIR`. Reads all rows.
bool apply_batch_field(std::unique_ptr<Table>& table, const std::string& column,
                       const Progress& progress);

/// Raises the error that `errno` stands for.
[[noreturn]] void fail_with_errno();

/// The whole of `text` as a decimal number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool whole = error == std::errc{} && end == text.data() + text.size();
    return whole ? std::optional(number) : std::nullopt;
}

/// Calls `visit(std::span<const std::byte>)` with rows `first` up to `end`, a piece at a time,
/// until it returns false. Returns false if it did.
template <class Visit>
bool for_each_piece(Table& table, std::uint64_t first, std::uint64_t end, Visit&& visit) {
    const std::size_t row_bytes = table.schema().record_bytes();
    Bytes piece;
    for (; first < end; first += piece.size() / row_bytes) {
        piece.resize(std::min<std::uint64_t>(piece_rows(row_bytes), end - first) * row_bytes);
        table.read(first, piece);
        if (!visit(std::span<const std::byte>(piece))) {
            return false;
        }
    }
    return true;
}

}  // namespace hlog::convert

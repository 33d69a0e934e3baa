#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <hlog/info.hpp>
#include <hlog/schema.hpp>

namespace hlog::read {

/// A compiled `Query::where`, for one thread.
class Expression {
public:
    /// `schema` is packed. A mistake raises an error that gives its position in `text`.
    Expression(std::string_view text, const Schema& schema);
    Expression(const Expression&) = delete;
    Expression& operator=(const Expression&) = delete;
    ~Expression();

    /// False only if no record within `bounds`, one for each of `Schema::bounded_columns()`, can
    /// match. Any float column may also hold NaNs, which its bounds leave out.
    [[nodiscard]] bool may_match(std::span<const Bounds> bounds) const;

    /// Sets to 1 each of `bytes`, one for each byte of a record, that `evaluate` reads.
    void mark_columns(std::span<std::uint8_t> bytes) const;

    /// Sets `keep` to a 0 or 1 for each record, and returns the number of 1s.
    std::size_t evaluate(std::span<const std::byte> records, std::vector<std::uint8_t>& keep);

private:
    struct Program;
    std::unique_ptr<Program> program_;
};

}  // namespace hlog::read

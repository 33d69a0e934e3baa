#pragma once

#include <xxhash.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include <hlog/convert.hpp>

namespace hlog::convert {

/// Passes on another table's rows and hashes them on the way, so that two imports of one file can
/// be recognised without reading it again.
class HashedTable : public Table {
public:
    /// `description` is that of `source`, but for the units.
    HashedTable(Description description, std::unique_ptr<Table> source);

    /// Of the attributes and the rows. Rows may be read any number of times, but each must have
    /// been read once after all those before it.
    [[nodiscard]] std::string hash() const;

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override;

    std::unique_ptr<Table> source_;
    std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_;
    std::uint64_t hashed_rows_ = 0;
};

}  // namespace hlog::convert

#include "convert/hashed_table.hpp"

#include <new>
#include <type_traits>
#include <utility>
#include <variant>

namespace hlog::convert {

HashedTable::HashedTable(Description description, std::unique_ptr<Table> source)
    : Table(std::move(description)),
      source_(std::move(source)),
      state_(XXH3_createState(), XXH3_freeState) {
    if (!state_) {
        throw std::bad_alloc();
    }
    XXH3_64bits_reset(state_.get());
    const auto add = [this]<class T>(const T& value) {
        if constexpr (std::is_arithmetic_v<T>) {
            XXH3_64bits_update(state_.get(), &value, sizeof value);
        } else {
            XXH3_64bits_update(state_.get(), value.data(), value.size());
        }
    };
    add(source_->description().histories.value_or(0));
    for (const auto& [name, value] : source_->description().attributes) {
        add(name);
        std::visit(add, value);
    }
}

std::string HashedTable::hash() const {
    return std::to_string(XXH3_64bits_digest(state_.get()));
}

void HashedTable::fetch(std::uint64_t first, std::size_t count, std::byte* out) {
    const std::size_t row_bytes = schema().record_bytes();
    const std::span<std::byte> rows(out, count * row_bytes);
    source_->read(first, rows);
    if (first <= hashed_rows_ && hashed_rows_ < first + count) {
        const std::span<std::byte> fresh = rows.subspan((hashed_rows_ - first) * row_bytes);
        XXH3_64bits_update(state_.get(), fresh.data(), fresh.size());
        hashed_rows_ = first + count;
    }
}

}  // namespace hlog::convert

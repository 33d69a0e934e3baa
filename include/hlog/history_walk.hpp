#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <hlog/export.hpp>
#include <hlog/record.hpp>
#include <hlog/schema.hpp>

namespace hlog {

namespace detail {
class Walker;
}

/// One finished history, with its rows in all tables. Valid until its walk moves on.
class HLOG_API WholeHistory {
public:
    std::uint64_t batch = 0;
    std::optional<std::uint64_t> id{};  ///< Absent without a key, and for an unnamed history.
    /// Its records in each of `Reader::tables()`, packed.
    std::span<const std::span<const std::byte>> rows{};

    /// Its records in one table, as a described struct. `Converter` says which structs fit.
    template <class T>
    [[nodiscard]] std::vector<T> records(std::string_view table) const {
        static const Schema& layout = *new Schema(schema_of<T>());  // Outlasts any global.
        std::vector<T> found(count(table));
        convert(table, layout, found.data());
        return found;
    }

    /// The number of those.
    [[nodiscard]] std::size_t count(std::string_view table) const;

private:
    friend class detail::Walker;

    /// The walk knows `layout` again by its address.
    void convert(std::string_view table, const Schema& layout, void* out) const;

    detail::Walker* walker_ = nullptr;
};

/// One pass over histories, for one thread. It may outlive its reader.
class HLOG_API HistoryWalk {
public:
    struct Iterator {
        using value_type = WholeHistory;
        using difference_type = std::ptrdiff_t;

        const WholeHistory& operator*() const { return *history; }
        const WholeHistory* operator->() const { return history; }
        Iterator& operator++() {
            history = walk->next();
            return *this;
        }
        void operator++(int) { ++*this; }
        bool operator==(std::default_sentinel_t /*end*/) const { return history == nullptr; }

        HistoryWalk* walk = nullptr;
        const WholeHistory* history = nullptr;
    };

    explicit HistoryWalk(std::unique_ptr<detail::Walker> walker);
    HistoryWalk(HistoryWalk&& other) noexcept;
    HistoryWalk& operator=(HistoryWalk&& other) noexcept;
    ~HistoryWalk();

    /// Null at the end. Once it has raised an error, it raises the same one again.
    const WholeHistory* next();

    /// Passes over the histories that would come next from the current block and that have neither
    /// an ID nor a record, and returns their number. A log may count billions of them.
    std::uint64_t skip_unnamed();

    Iterator begin() { return {this, next()}; }
    static std::default_sentinel_t end() { return {}; }

private:
    std::unique_ptr<detail::Walker> walker_;
};

}  // namespace hlog

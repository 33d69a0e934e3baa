#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <hlog/converter.hpp>
#include <hlog/export.hpp>

namespace hlog {

/// The IDs `first`, `first + stride` and so on, `count` in all.
struct IdRun {
    std::uint64_t first = 0;
    std::uint64_t stride = 0;
    std::uint64_t count = 0;
};

/// Consecutive histories of one batch, sorted by key.
struct Chunk {
    std::uint64_t batch = 0;
    std::size_t records = 0;
    /// The records, laid out as `Reader::schema()`: packed, in this machine's byte order.
    std::span<const std::byte> data{};
    /// The number of records of each history in `data`. Empty if each has one.
    std::span<const std::uint32_t> lengths{};
    /// With `Query::empty_histories`: the finished histories that have no record here, by ID,
    /// and the number of those whose ID is not known.
    std::span<const IdRun> empty{};
    std::uint64_t unnamed = 0;

    /// Calls `visit(std::span<const std::byte>)` with the records of each history in `data`.
    template <class Visit>
    void for_each_history(Visit&& visit) const {
        const std::size_t record_bytes = records == 0 ? 0 : data.size() / records;
        for (std::size_t history = 0, at = 0; at < data.size(); ++history) {
            const std::size_t bytes = record_bytes * (lengths.empty() ? 1 : lengths[history]);
            visit(data.subspan(at, bytes));
            at += bytes;
        }
    }
};

namespace detail {

class HLOG_API ChunkSource {
public:
    virtual ~ChunkSource() = default;
    virtual const Chunk* next(std::span<std::byte> room) = 0;
    [[nodiscard]] virtual std::optional<std::uint64_t> batch_with_repeats() const { return {}; }
};

}  // namespace detail

/// One pass over the answer to a query, for one thread. It may outlive its reader.
class Scan {
public:
    explicit Scan(std::unique_ptr<detail::ChunkSource> source) : source_(std::move(source)) {}

    /// The next chunk, valid until the next call; null at the end. Once it has raised an error,
    /// it raises the same one again.
    ///
    /// To save a copy, offer the memory that the records are bound for as `room`. The chunk's
    /// `data` may then lie anywhere within it, and the rest of it may be overwritten too.
    const Chunk* next(std::span<std::byte> room = {}) { return source_->next(room); }

    /// With `Query::find_repeats`, after the end: a batch in which the query's ranges select some
    /// ID twice, as far as the index and the blocks that were read show it. Never a false alarm,
    /// but only `Reader::verify` finds every repeat.
    [[nodiscard]] std::optional<std::uint64_t> batch_with_repeats() const {
        return source_->batch_with_repeats();
    }

private:
    std::unique_ptr<detail::ChunkSource> source_;
};

/// A single-pass range of a scan's records as `T`. A record is valid until the iterator moves.
template <class T>
class Records {
public:
    class Iterator {
    public:
        using value_type = T;
        using difference_type = std::ptrdiff_t;

        Iterator() = default;
        explicit Iterator(Records* range) : range_(range) {}

        const T& operator*() const { return range_->converted_[range_->at_]; }
        const T* operator->() const { return &**this; }
        Iterator& operator++() {
            if (++range_->at_ == range_->count_) {
                range_->refill();
            }
            return *this;
        }
        void operator++(int) { ++*this; }
        bool operator==(std::default_sentinel_t /*end*/) const { return range_->count_ == 0; }

    private:
        Records* range_ = nullptr;
    };

    Records(Scan scan, Converter converter)
        : scan_(std::move(scan)), converter_(std::move(converter)) {}

    Iterator begin() {
        if (count_ == 0) {
            refill();
        }
        return Iterator(this);
    }
    static std::default_sentinel_t end() { return {}; }

private:
    void refill() {
        at_ = count_ = 0;
        while (rest_.empty()) {
            const Chunk* chunk = scan_.next();
            if (chunk == nullptr) {
                return;
            }
            rest_ = chunk->data;
            record_bytes_ = chunk->records == 0 ? 0 : rest_.size() / chunk->records;
        }
        count_ = std::min(converted_.size(), rest_.size() / record_bytes_);
        converter_(rest_.data(), converted_.data(), count_);
        rest_ = rest_.subspan(count_ * record_bytes_);
    }

    Scan scan_;
    Converter converter_;
    std::span<const std::byte> rest_;
    std::size_t record_bytes_ = 0;
    std::vector<T> converted_ = std::vector<T>(16384 / sizeof(T) + 1);  // Stays in the L1 cache.
    std::size_t at_ = 0;
    std::size_t count_ = 0;
};

}  // namespace hlog

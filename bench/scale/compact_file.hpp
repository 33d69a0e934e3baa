#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "io/file.hpp"

namespace hlog::bench {

/// A file in memory that stores no zero byte, so that 10^7 blocks of a page each fit in 2 GiB.
/// It tells the pages of such blocks from all others, which it counts as index.
class CompactStore {
public:
    static constexpr std::size_t page_bytes = 4096;

    /// Takes its memory now, so that no simulated rank is charged for it.
    explicit CompactStore(std::uint64_t expected_pages);

    [[nodiscard]] std::uint64_t size() const { return pages_.size() * page_bytes; }
    std::size_t read(std::uint64_t offset, std::span<std::byte> out);
    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const;

    /// `offset` starts a page. The rest of the last page becomes zeros.
    void write(std::uint64_t offset, std::span<const std::byte> bytes);

    std::uint64_t index_bytes_written = 0;
    std::uint64_t index_bytes_read = 0;
    std::set<std::uint64_t> blocks_read;

private:
    std::vector<std::uint64_t> pages_;  ///< Where each starts in `packed_`.
    std::vector<std::uint8_t> packed_;
};

/// One handle to a store.
class CompactFile : public io::File {
public:
    explicit CompactFile(CompactStore& store) : store_(store) {}

    [[nodiscard]] std::uint64_t size() const override { return store_.size(); }
    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override {
        return store_.read(offset, out);
    }
    void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
        store_.write(offset, bytes);
    }
    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override {
        return store_.next_data(offset);
    }
    void sync() override {}
    void truncate(std::uint64_t /*size*/) override {}

private:
    CompactStore& store_;
};

}  // namespace hlog::bench

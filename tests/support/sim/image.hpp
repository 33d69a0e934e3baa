#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>

#include <hlog/attributes.hpp>

namespace hlog::sim {

/// The bytes of a sparse file. The calls mean what those of `io::File` do.
class Image {
public:
    static constexpr std::size_t page_bytes = 4096;

    Image() = default;
    explicit Image(std::span<const std::byte> bytes) { write(0, bytes); }

    [[nodiscard]] std::uint64_t size() const { return size_; }
    std::size_t read(std::uint64_t offset, std::span<std::byte> out) const;
    void write(std::uint64_t offset, std::span<const std::byte> bytes);
    void truncate(std::uint64_t size);
    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const;

    /// The whole file, with its holes filled in.
    [[nodiscard]] Bytes bytes() const;

    /// Writes a real, sparse file.
    void save(const std::filesystem::path& path) const;

private:
    std::map<std::uint64_t, std::array<std::byte, page_bytes>> pages_;
    std::uint64_t size_ = 0;
};

}  // namespace hlog::sim

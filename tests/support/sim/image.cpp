#include "support/sim/image.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace hlog::sim {

std::size_t Image::read(std::uint64_t offset, std::span<std::byte> out) const {
    const std::size_t total = offset < size_ ? std::min(out.size(), size_ - offset) : 0;
    for (std::size_t done = 0; done < total;) {
        const std::size_t within = (offset + done) % page_bytes;
        const std::size_t count = std::min(total - done, page_bytes - within);
        if (const auto page = pages_.find((offset + done) / page_bytes); page != pages_.end()) {
            std::memcpy(&out[done], &page->second[within], count);
        } else {
            std::memset(&out[done], 0, count);
        }
        done += count;
    }
    return total;
}

void Image::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const std::size_t within = offset % page_bytes;
        const std::size_t count = std::min(bytes.size(), page_bytes - within);
        std::memcpy(&pages_[offset / page_bytes][within], bytes.data(), count);
        bytes = bytes.subspan(count);
        offset += count;
        size_ = std::max(size_, offset);
    }
}

void Image::truncate(std::uint64_t size) {
    pages_.erase(pages_.lower_bound((size + page_bytes - 1) / page_bytes), pages_.end());
    if (const auto last = pages_.find(size / page_bytes); last != pages_.end()) {
        std::fill(last->second.begin() + size % page_bytes, last->second.end(), std::byte{});
    }
    size_ = size;
}

std::uint64_t Image::next_data(std::uint64_t offset) const {
    const auto page = pages_.lower_bound(offset / page_bytes);
    return std::max(offset, page == pages_.end() ? size_ : page->first * page_bytes);
}

Bytes Image::bytes() const {
    Bytes all(size_);
    read(0, all);
    return all;
}

void Image::save(const std::filesystem::path& path) const {
    std::ofstream out;
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out.open(path, std::ios::binary);
    for (const auto& [number, page] : pages_) {
        out.seekp(static_cast<std::streamoff>(number * page_bytes));
        out.write(reinterpret_cast<const char*>(page.data()), page_bytes);
    }
    out.close();
    std::filesystem::resize_file(path, size_);
}

}  // namespace hlog::sim

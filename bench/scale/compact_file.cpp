#include "compact_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

// A packed page is its number of 8-byte words without trailing zeros, in two bytes, and then for
// each word a mask of the bytes that are not zero, and those bytes.

namespace hlog::bench {
namespace {

using Page = std::array<std::uint8_t, CompactStore::page_bytes>;

bool starts_block(const Page& page) {
    const std::size_t kind_at = 20;
    return std::memcmp(page.data(), "\x89HLFRAME", 8) == 0 && page[kind_at] == 1;
}

void pack(const Page& page, std::vector<std::uint8_t>& packed) {
    static constexpr Page zeros{};
    std::size_t words = page.size() / 8;
    for (std::size_t step = words / 2; step > 0; step /= 2) {
        if (std::memcmp(&page[8 * (words - step)], zeros.data(), 8 * step) == 0) {
            words -= step;
        }
    }
    std::array<std::uint8_t, 2 * CompactStore::page_bytes> buffer;
    std::uint8_t* out = buffer.data();
    *out++ = words % 256;
    *out++ = words / 256;
    for (std::size_t word = 0; word < words; ++word) {
        std::uint8_t* const mask_at = out++;
        unsigned mask = 0;
        for (std::size_t byte = 0; byte < 8; ++byte) {
            const std::uint8_t value = page[8 * word + byte];
            const unsigned kept = value != 0 ? 1 : 0;
            *out = value;
            out += kept;
            mask |= kept << byte;
        }
        *mask_at = mask;
    }
    packed.insert(packed.end(), buffer.data(), out);
}

Page unpack(const std::uint8_t* in) {
    Page page{};
    const std::size_t words = in[0] + 256 * in[1];
    in += 2;
    for (std::size_t word = 0; word < words; ++word) {
        const unsigned mask = *in++;
        for (std::size_t byte = 0; byte < 8; ++byte) {
            page[8 * word + byte] = (mask >> byte & 1) != 0 ? *in++ : 0;
        }
    }
    return page;
}

}  // namespace

CompactStore::CompactStore(std::uint64_t expected_pages) : packed_(2) {  // The empty page.
    pages_.reserve(4 * expected_pages);
    packed_.reserve(512 * expected_pages);
}

std::size_t CompactStore::read(std::uint64_t offset, std::span<std::byte> out) {
    const std::size_t total = offset < size() ? std::min(out.size(), size() - offset) : 0;
    for (std::size_t done = 0; done < total;) {
        const std::uint64_t number = (offset + done) / page_bytes;
        const std::size_t within = (offset + done) % page_bytes;
        const std::size_t count = std::min(total - done, page_bytes - within);
        const Page page = unpack(&packed_[pages_[number]]);
        std::memcpy(&out[done], &page[within], count);
        if (starts_block(page)) {
            blocks_read.insert(number);
        } else {
            index_bytes_read += count;
        }
        done += count;
    }
    return total;
}

std::uint64_t CompactStore::next_data(std::uint64_t offset) const {
    while (offset < size() && pages_[offset / page_bytes] == 0) {
        offset += page_bytes - offset % page_bytes;
    }
    return offset;
}

void CompactStore::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    if (offset % page_bytes != 0) {
        throw std::logic_error("a write starts inside a page");
    }
    for (std::size_t done = 0; done < bytes.size(); done += page_bytes) {
        Page page{};
        std::memcpy(page.data(), &bytes[done], std::min(page_bytes, bytes.size() - done));
        const std::uint64_t number = (offset + done) / page_bytes;
        pages_.resize(std::max<std::size_t>(pages_.size(), number + 1));
        pages_[number] = packed_.size();
        pack(page, packed_);
        index_bytes_written += starts_block(page) ? 0 : page_bytes;
    }
}

}  // namespace hlog::bench

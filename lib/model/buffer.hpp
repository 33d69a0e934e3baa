#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

namespace hlog {

/// Page-aligned bytes that, unlike a vector's, are not touched until they are used.
class Buffer {
public:
    Buffer() = default;
    /// `alignment` is a power of two above a page's.
    explicit Buffer(std::size_t alignment) : bytes_(nullptr, Free{std::align_val_t{alignment}}) {}

    [[nodiscard]] std::byte* data() const { return bytes_.get(); }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Grows to at least `size`, keeping the first `keep` bytes.
    void reserve(std::size_t size, std::size_t keep = 0) {
        if (size <= size_) {
            return;
        }
        const Free free = bytes_.get_deleter();
        Storage grown(static_cast<std::byte*>(::operator new(size, free.alignment)), free);
        if (keep != 0) {
            std::memcpy(grown.get(), bytes_.get(), keep);
        }
        bytes_ = std::move(grown);
        size_ = size;
    }

private:
    struct Free {
        std::align_val_t alignment;
        void operator()(std::byte* bytes) const { ::operator delete(bytes, alignment); }
    };
    using Storage = std::unique_ptr<std::byte, Free>;

    Storage bytes_{nullptr, Free{std::align_val_t{4096}}};
    std::size_t size_ = 0;
};

}  // namespace hlog

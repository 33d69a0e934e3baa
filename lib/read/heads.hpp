#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "read/window.hpp"

namespace hlog::read {

/// The inputs of a merge, with the one whose next history comes first on top. Unlike
/// `std::priority_queue`, it takes no branch that shuffled IDs would make unpredictable.
class Heads {
public:
    struct Head {
        Window::Position position;
        std::uint32_t input;
    };

    [[nodiscard]] bool empty() const { return heap_.empty(); }

    [[nodiscard]] Head top() const {
        const Packed top = heap_.front();
        return {{static_cast<std::uint64_t>(top >> 64), static_cast<std::uint32_t>(top >> 32)},
                static_cast<std::uint32_t>(top)};
    }

    void push(const Head& head) {
        const auto [id, segment] = head.position;
        heap_.push_back(Packed{id} << 64 | std::uint64_t{segment} << 32 | head.input);
        std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
    }

    Head pop() {
        const Head first = top();
        const std::size_t last = heap_.size() - 1;
        std::size_t hole = 0;
        for (std::size_t child = 1; child < last; hole = child, child = 2 * hole + 1) {
            child += static_cast<std::size_t>(heap_[child + 1] < heap_[child]);
            heap_[hole] = heap_[child];
        }
        if (hole != last) {
            heap_[hole] = heap_[last];
            const auto end = heap_.begin() + static_cast<std::ptrdiff_t>(hole + 1);
            std::push_heap(heap_.begin(), end, std::greater<>());
        }
        heap_.pop_back();
        return first;
    }

private:
    __extension__ using Packed = unsigned __int128;

    std::vector<Packed> heap_;
};

}  // namespace hlog::read

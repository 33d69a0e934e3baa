#pragma once

#include <cstdint>

namespace hlog {

/// Deals the items 0, 1, 2 and so on to some hands. Each round gives one item to every hand, and
/// starts at a pseudo-random one, so that no period in the items favours a hand.
struct Rotation {
    std::uint64_t hands = 1;  ///< Below 2^32.

    [[nodiscard]] std::uint64_t hand_of(std::uint64_t item) const {
        return wrap(item % hands + first_hand(item / hands));
    }

    [[nodiscard]] std::uint64_t item_of(std::uint64_t hand, std::uint64_t round) const {
        return round * hands + wrap(hand + hands - first_hand(round));
    }

private:
    [[nodiscard]] std::uint64_t wrap(std::uint64_t hand) const {
        return hand < hands ? hand : hand - hands;
    }

    [[nodiscard]] std::uint64_t first_hand(std::uint64_t round) const {
        constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
        round *= golden_ratio;
        return ((round ^ round >> 29) * golden_ratio >> 32) * hands >> 32;
    }
};

}  // namespace hlog

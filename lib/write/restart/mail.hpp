#pragma once

// The patterns of communication that a restart is built from. All are collective, and raise on
// all ranks if a callback throws on any.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "format/summary.hpp"
#include "write/group.hpp"

namespace hlog::write {

/// Messages that wait to be sent.
class Mail {
public:
    /// Starts a message, to be written to the result.
    format::Encoder& to(std::uint64_t rank) {
        ++count_;
        return outgoing_[rank];
    }

    [[nodiscard]] std::size_t count() const { return count_; }

    /// Collective. Sends them all, and returns those for this rank, in the order of the senders.
    Bytes exchange(Group& group);

private:
    std::map<std::uint64_t, format::Encoder> outgoing_;
    std::size_t count_ = 0;
};

/// Reads one message.
using TakeMessage = std::function<void(format::Decoder&)>;

/// Sends what `fill` writes. Messages arrive in the order of their senders.
void deliver(Group& group, const std::function<void(Mail&)>& fill, const TakeMessage& take);

/// The same, over and over while `fill` returns true on any rank, which keeps each round small.
void deliver_in_rounds(Group& group, const std::function<bool(Mail&)>& fill,
                       const TakeMessage& take);

/// How many index entries to send in a round.
inline constexpr std::size_t entries_in_a_round = 1 << 14;

inline std::uint64_t lowest(Group& group, std::uint64_t value) {
    return ~group.max(~value);
}

inline bool on_any_rank(Group& group, bool holds) {
    return group.max(holds ? 1 : 0) != 0;
}

/// A block or an index frame to read.
struct Errand {
    std::uint64_t run = 0;
    format::Entry entry{};
    std::uint64_t rank = 0;   ///< Set by `spread`: the rank that gave it.
    std::uint64_t index = 0;  ///< Likewise: its place among that rank's.
};

/// Deals all ranks' errands anew, in order, so that each rank gets an even share of the bytes to
/// read, to within one errand.
std::vector<Errand> spread(Group& group, const Layout& layout, std::vector<Errand> errands);

}  // namespace hlog::write

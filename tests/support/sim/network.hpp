#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "support/sim/scheduler.hpp"
#include "write/group.hpp"

namespace hlog::sim {

/// What one rank has done through its group.
struct Traffic {
    std::uint64_t collectives = 0;
    std::uint64_t messages = 0;  ///< Sent or received, those of an exchange included.
    std::uint64_t bytes = 0;     ///< Likewise, and those of broadcasts.
    /// The longest chain of collectives and messages, on any ranks, that this one has waited for.
    std::uint64_t steps = 0;
};

/// What the groups of one job share. Rank r is fiber r.
///
/// Ranks wait as much, and as little, as `write::Group` allows: a send waits for its receive,
/// and a broadcast for the root alone. Ranks that call different collectives raise
/// `std::logic_error`.
class Network {
public:
    Network(Scheduler& scheduler, std::uint64_t ranks) : scheduler_(scheduler), ranks_(ranks) {}

    /// From now on each call of this rank raises, one that is waiting included.
    void kill(std::uint64_t rank);
    [[nodiscard]] bool alive(std::uint64_t rank) const { return ranks_[rank].alive; }
    void require_alive(std::uint64_t rank) const;

    [[nodiscard]] Traffic& traffic(std::uint64_t rank) { return ranks_[rank].traffic; }

private:
    friend class Group;

    struct Member {
        bool alive = true;
        std::uint64_t calls = 0;
        Traffic traffic;
        std::uint64_t summand = 0;
        std::uint64_t sum_before = 0;
        const Bytes* sending = nullptr;
        std::uint64_t sending_to = 0;
    };
    struct Collective {
        std::string_view name;
        std::uint64_t arrived = 0;
        std::uint64_t left = 0;
        bool complete = false;
        std::uint64_t steps = 0;
        std::uint64_t value = 0;
        Bytes bytes;
        std::shared_ptr<Bytes> shared;
        std::map<std::uint64_t, std::map<std::uint64_t, Bytes>> mail;  // By receiver and sender.
    };

    Scheduler& scheduler_;
    std::vector<Member> ranks_;
    std::map<std::uint64_t, Collective> collectives_;
};

/// One rank's end of a network.
class Group : public write::Group {
public:
    Group(Network& network, std::uint64_t rank) : network_(network), rank_(rank) {}

    [[nodiscard]] std::uint64_t rank() const override { return rank_; }
    [[nodiscard]] std::uint64_t size() const override { return network_.ranks_.size(); }
    std::uint64_t max(std::uint64_t value) override;
    Sum sum(std::uint64_t value) override;
    void broadcast(Bytes& bytes, std::uint64_t root) override;
    void send(const Bytes& bytes, std::uint64_t to) override;
    Bytes receive(std::uint64_t from) override;
    Bytes exchange(const std::map<std::uint64_t, Bytes>& messages) override;

    /// Takes all ranks to be on one host. The heap's accounts charge the memory to rank 0.
    HostMemory share(std::size_t bytes) override;

private:
    Network::Member& self() { return network_.ranks_[rank_]; }
    Network::Collective& arrive(std::string_view name);
    void meet(Network::Collective& call, bool completes);
    void leave(Network::Collective& call);
    void count_message(const Bytes& bytes);
    void wait();

    Network& network_;
    std::uint64_t rank_;
};

}  // namespace hlog::sim

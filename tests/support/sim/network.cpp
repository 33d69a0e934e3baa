#include "support/sim/network.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include <hlog/error.hpp>

namespace hlog::sim {

void Network::kill(std::uint64_t rank) {
    ranks_[rank].alive = false;
    ranks_[rank].sending = nullptr;
    scheduler_.wake(rank);
}

void Network::require_alive(std::uint64_t rank) const {
    if (!alive(rank)) {
        throw Error(ErrorCode::aborted, "the simulated process was killed");
    }
}

std::uint64_t Group::max(std::uint64_t value) {
    Network::Collective& call = arrive("max");
    call.value = std::max(call.value, value);
    meet(call, call.arrived == size());
    value = call.value;
    leave(call);
    return value;
}

Group::Sum Group::sum(std::uint64_t value) {
    Network::Collective& call = arrive("sum");
    self().summand = value;
    if (call.arrived == size()) {
        for (Network::Member& member : network_.ranks_) {
            member.sum_before = call.value;
            call.value += member.summand;
        }
    }
    meet(call, call.arrived == size());
    const Sum result{.before = self().sum_before, .total = call.value};
    leave(call);
    return result;
}

void Group::broadcast(Bytes& bytes, std::uint64_t root) {
    Network::Collective& call = arrive("broadcast");
    if (rank_ == root) {
        call.bytes = bytes;
    }
    meet(call, rank_ == root);
    bytes = call.bytes;
    self().traffic.bytes += bytes.size();
    leave(call);
}

void Group::send(const Bytes& bytes, std::uint64_t to) {
    network_.require_alive(rank_);
    count_message(bytes);
    self().sending = &bytes;
    self().sending_to = to;
    network_.scheduler_.wake(to);
    while (self().sending != nullptr) {
        wait();
    }
}

Bytes Group::receive(std::uint64_t from) {
    network_.require_alive(rank_);
    Network::Member& sender = network_.ranks_.at(from);
    while (sender.sending == nullptr || sender.sending_to != rank_) {
        wait();
    }
    Bytes bytes = *std::exchange(sender.sending, nullptr);
    count_message(bytes);
    std::uint64_t& steps = self().traffic.steps;
    steps = sender.traffic.steps = std::max(steps, sender.traffic.steps) + 1;
    network_.scheduler_.wake(from);
    return bytes;
}

Bytes Group::exchange(const std::map<std::uint64_t, Bytes>& messages) {
    Network::Collective& call = arrive("exchange");
    for (const auto& [to, bytes] : messages) {
        call.mail[to][rank_] = bytes;
        count_message(bytes);
    }
    meet(call, call.arrived == size());
    Bytes joined;
    for (const auto& [from, bytes] : call.mail[rank_]) {
        joined.insert(joined.end(), bytes.begin(), bytes.end());
        count_message(bytes);
    }
    call.mail.erase(rank_);
    leave(call);
    return joined;
}

Group::HostMemory Group::share(std::size_t bytes) {
    Network::Collective& call = arrive("share");
    if (rank_ == 0) {
        call.shared = std::make_shared<Bytes>(bytes);
    }
    meet(call, rank_ == 0);
    HostMemory memory{{call.shared, call.shared->data()}, rank_ == 0};
    leave(call);
    return memory;
}

Network::Collective& Group::arrive(std::string_view name) {
    network_.require_alive(rank_);
    Network::Collective& call = network_.collectives_[self().calls++];
    if (call.arrived++ == 0) {
        call.name = name;
    } else if (call.name != name) {
        throw std::logic_error("rank " + std::to_string(rank_) + " calls " + std::string(name) +
                               " where another calls " + std::string(call.name));
    }
    if (!call.complete) {
        call.steps = std::max(call.steps, self().traffic.steps);
    }
    return call;
}

void Group::meet(Network::Collective& call, bool completes) {
    if (completes) {
        call.complete = true;
        for (std::uint64_t rank = 0; rank < size(); ++rank) {
            network_.scheduler_.wake(rank);
        }
    }
    while (!call.complete) {
        wait();
    }
}

void Group::leave(Network::Collective& call) {
    Traffic& traffic = self().traffic;
    ++traffic.collectives;
    traffic.steps = std::max(traffic.steps, call.steps) + 1;
    if (++call.left == size()) {
        network_.collectives_.erase(self().calls - 1);
    }
}

void Group::count_message(const Bytes& bytes) {
    ++self().traffic.messages;
    self().traffic.bytes += bytes.size();
}

void Group::wait() {
    network_.scheduler_.wait();
    network_.require_alive(rank_);
}

}  // namespace hlog::sim

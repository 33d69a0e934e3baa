#include "write/restart/thread_group.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "format/bytes.hpp"
#include "model/threads.hpp"

namespace hlog::write {
namespace {

/// The messages that are under way between the threads.
struct Mailboxes {
    std::mutex mutex;
    std::condition_variable arrival;
    /// The key is the sender and the receiver.
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::deque<Bytes>> queues;
};

/// Builds every collective from messages, which is cheap among a few threads.
class ThreadGroup final : public Group {
public:
    ThreadGroup(Mailboxes& boxes, std::uint64_t rank, std::uint64_t size)
        : boxes_(boxes), rank_(rank), size_(size) {}

    [[nodiscard]] std::uint64_t rank() const override { return rank_; }
    [[nodiscard]] std::uint64_t size() const override { return size_; }
    [[nodiscard]] bool names_ranks() const override { return false; }

    std::uint64_t max(std::uint64_t value) override { return std::ranges::max(all_values(value)); }

    Sum sum(std::uint64_t value) override {
        Sum result;
        const std::vector<std::uint64_t> values = all_values(value);
        for (std::uint64_t from = 0; from < size_; ++from) {
            result.before += from < rank_ ? values[from] : 0;
            result.total += values[from];
        }
        return result;
    }

    void broadcast(Bytes& bytes, std::uint64_t root) override {
        for (std::uint64_t to = 0; rank_ == root && to < size_; ++to) {
            send(bytes, to);
        }
        bytes = receive(root);
    }

    void send(const Bytes& bytes, std::uint64_t to) override {
        const std::lock_guard lock(boxes_.mutex);
        boxes_.queues[{rank_, to}].push_back(bytes);
        boxes_.arrival.notify_all();
    }

    Bytes receive(std::uint64_t from) override {
        std::unique_lock lock(boxes_.mutex);
        std::deque<Bytes>& queue = boxes_.queues[{from, rank_}];
        while (!boxes_.arrival.wait_for(lock, std::chrono::milliseconds(20),
                                        [&queue] { return !queue.empty(); })) {
            Task::poll();  // Raises if the sender has failed.
        }
        Bytes bytes = std::move(queue.front());
        queue.pop_front();
        return bytes;
    }

    Bytes exchange(const std::map<std::uint64_t, Bytes>& messages) override {
        const Bytes none;
        for (std::uint64_t to = 0; to < size_; ++to) {
            send(messages.contains(to) ? messages.at(to) : none, to);
        }
        format::Encoder joined;
        for (std::uint64_t from = 0; from < size_; ++from) {
            joined.raw(receive(from));
        }
        return std::move(joined.bytes);
    }

private:
    std::vector<std::uint64_t> all_values(std::uint64_t value) {
        for (std::uint64_t to = 0; to < size_; ++to) {
            send(format::Encoder().u64(value).bytes, to);
        }
        std::vector<std::uint64_t> values(size_);
        for (std::uint64_t from = 0; from < size_; ++from) {
            values[from] = format::Decoder(receive(from)).u64();
        }
        return values;
    }

    Mailboxes& boxes_;
    std::uint64_t rank_;
    std::uint64_t size_;
};

}  // namespace

void run_as_group(std::size_t threads, const std::function<void(Group&)>& work) {
    Mailboxes boxes;
    run_threads(threads, [&](std::size_t rank) {
        ThreadGroup group(boxes, rank, threads);
        work(group);
    });
}

}  // namespace hlog::write

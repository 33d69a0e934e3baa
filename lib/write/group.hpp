#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/export.hpp>

namespace hlog::write {

/// The ranks that write one log. Only open and close use it. All but `send` and `receive`
/// are collective. Destroying a group is not.
class HLOG_API Group {
public:
    struct Sum {
        std::uint64_t before = 0;  ///< Over the lower ranks.
        std::uint64_t total = 0;
    };

    struct HostMemory {
        std::shared_ptr<std::byte> bytes;
        bool fills = true;  ///< This is the one rank that may write to it.
    };

    virtual ~Group() = default;

    [[nodiscard]] virtual std::uint64_t rank() const = 0;
    [[nodiscard]] virtual std::uint64_t size() const = 0;

    /// Returns only after all ranks have called it.
    virtual std::uint64_t max(std::uint64_t value) = 0;
    virtual Sum sum(std::uint64_t value) = 0;
    virtual void broadcast(Bytes& bytes, std::uint64_t root) = 0;

    /// May wait for the matching `receive`.
    virtual void send(const Bytes& bytes, std::uint64_t to) = 0;
    virtual Bytes receive(std::uint64_t from) = 0;

    /// Delivers each message to the rank that it is filed under. Returns those for this rank,
    /// joined in the order of their senders.
    virtual Bytes exchange(const std::map<std::uint64_t, Bytes>& messages) = 0;

    /// Memory that the ranks of each host share, or this rank's own where they cannot or it is
    /// small. It outlives the group. Succeeds on all ranks or raises on all.
    virtual HostMemory share(std::size_t bytes);

    /// Whether an error should say which member met it.
    [[nodiscard]] virtual bool names_ranks() const { return size() > 1; }

    /// Frees what the group holds. The last call.
    virtual void close() {}
};

/// Collective. Runs `step`, which must not be; if it throws on any rank, raises the error of the
/// lowest such rank on all.
HLOG_API void on_all_ranks(Group& group, const std::function<void()>& step);

/// The same, for a group that was made for this one step.
HLOG_API void on_all_ranks_then_close(Group& group, const std::function<void()>& step);

/// Collective. Runs `step` on rank 0 as `on_all_ranks` does, and gives what it returns to all.
Bytes from_rank_0(Group& group, const std::function<Bytes()>& step);

}  // namespace hlog::write

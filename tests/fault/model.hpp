#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fault/content.hpp"

namespace hlog::test {

/// How much the writer has promised of a history.
enum class Promise : std::uint8_t { none, flushed, synced };

/// What a log must hold, what it may hold, and so what it must not. It knows nothing of the format.
class Model {
public:
    /// IDs from here on stand for unnamed histories: this plus k for 2^k of them. As no k is used
    /// twice, their sum tells which have survived.
    static constexpr std::uint64_t unnamed = std::uint64_t{1} << 62;

    void add(Identity identity, History history) { now_[identity] = {history, Promise::none}; }
    void promise(Identity identity, Promise promise);

    /// An open begins that drops the batches from `first` on: all of them, or none if it fails.
    void begin_dropping(std::uint64_t first) { dropping_ = first; }

    /// As `settle`, once an open or a recovery has returned: all of `found` is then on the disk.
    std::string commit(const Content& found);

    /// The log has been replaced by a synced copy that holds `found`.
    void restart_from(const Content& found);

    /// The histories that a reader must find from now on.
    [[nodiscard]] std::vector<Identity> flushed() const { return promised(now_, Promise::flushed); }

    /// Names a history that `found` must not have, or one of `due` that it lacks. Empty if none.
    [[nodiscard]] std::string objection(const Content& found,
                                        const std::vector<Identity>& due) const {
        return objection(now_, found, due);
    }

    /// As `objection`, once a job has ended. From then on, `found` is what the log holds.
    std::string settle(const Content& found, bool power_lost);

    [[nodiscard]] bool holds(Identity identity) const { return now_.contains(identity); }
    [[nodiscard]] std::uint64_t finished() const;

private:
    struct Entry {
        History history;
        Promise promise = Promise::none;
    };
    using World = std::map<Identity, Entry>;

    static std::vector<Identity> promised(const World& world, Promise least);
    [[nodiscard]] std::string objection(const World& world, const Content& found,
                                        const std::vector<Identity>& due) const;
    [[nodiscard]] World after_dropping() const;

    World now_;
    World torn_;  ///< Appended, but not found since. Until a commit, they may still turn up whole.
    std::optional<std::uint64_t> dropping_;
    std::vector<World> former_;  ///< What a power loss may bring back.
};

}  // namespace hlog::test

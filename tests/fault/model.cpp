#include "fault/model.hpp"

#include <algorithm>

namespace hlog::test {
namespace {

std::map<Identity, History> with_unnamed(const Content& content) {
    std::map<Identity, History> all = content.histories;
    for (const auto& [batch, count] : content.unnamed) {
        for (std::uint64_t bit = 0; bit < 64; ++bit) {
            if ((count >> bit & 1) != 0) {
                all[{batch, Model::unnamed + bit}] = {};
            }
        }
    }
    return all;
}

}  // namespace

void Model::promise(Identity identity, Promise promise) {
    Promise& given = now_.at(identity).promise;
    given = std::max(given, promise);
}

std::string Model::commit(const Content& found) {
    now_ = after_dropping();
    dropping_.reset();
    std::string result = settle(found, false);
    torn_.clear();
    former_.clear();
    for (auto& entry : now_) {
        entry.second.promise = Promise::synced;
    }
    return result;
}

void Model::restart_from(const Content& found) {
    *this = {};
    for (const auto& [identity, history] : with_unnamed(found)) {
        now_[identity] = {history, Promise::synced};
    }
}

std::vector<Identity> Model::promised(const World& world, Promise least) {
    std::vector<Identity> identities;
    for (const auto& [identity, entry] : world) {
        if (entry.promise >= least) {
            identities.push_back(identity);
        }
    }
    return identities;
}

std::string Model::objection(const World& world, const Content& found,
                             const std::vector<Identity>& due) const {
    const std::map<Identity, History> all = with_unnamed(found);
    for (const auto& [identity, history] : all) {
        const World& source = world.contains(identity) ? world : torn_;
        const auto entry = source.find(identity);
        if (entry == source.end() || entry->second.history != history) {
            return name(identity) + " must not appear";
        }
    }
    for (const Identity& identity : due) {
        if (!all.contains(identity)) {
            return name(identity) + " is lost";
        }
    }
    return {};
}

std::string Model::settle(const Content& found, bool power_lost) {
    const Promise kept = power_lost ? Promise::synced : Promise::flushed;
    std::vector<World> possible = {now_};
    if (dropping_) {
        possible.push_back(after_dropping());
        former_.push_back(now_);
        dropping_.reset();
    }
    if (power_lost) {
        possible.insert(possible.end(), former_.begin(), former_.end());
        former_.clear();
    }
    const auto actual = std::find_if(possible.begin(), possible.end(), [&](const World& world) {
        return objection(world, found, promised(world, kept)).empty();
    });
    if (actual == possible.end()) {
        return objection(found, promised(now_, kept));
    }
    torn_.merge(*actual);
    now_.clear();
    for (const auto& [identity, history] : with_unnamed(found)) {
        now_[identity] = {history, std::max(kept, torn_.extract(identity).mapped().promise)};
    }
    return {};
}

std::uint64_t Model::finished() const {
    std::uint64_t total = 0;
    for (const auto& entry : now_) {
        const std::uint64_t id = entry.first.second;
        total += id < unnamed ? 1 : std::uint64_t{1} << (id - unnamed);
    }
    return total;
}

Model::World Model::after_dropping() const {
    return {now_.begin(), dropping_ ? now_.lower_bound({*dropping_, 0}) : now_.end()};
}

}  // namespace hlog::test

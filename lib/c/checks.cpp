/// The list of damage, verification and recovery.

#include <utility>
#include <vector>

#include <hlog/writer.hpp>

#include "c/call.hpp"
#include "c/reader.hpp"

namespace hlog::c {

namespace {

hlog_damage damage_in_c(const Damage& damage) {
    constexpr std::uint64_t none = HLOG_NONE;
    const char* const message = damage.message.c_str();
    if (!damage.block) {
        return {message, damage.loses_data, false, none, none, none, none, none, none,
                none,    {none, none},      {}};
    }
    const BlockInfo& block = *damage.block;
    const Range ids = block.ids.value_or(Range{none, none});
    return {message,
            damage.loses_data,
            true,
            block.run,
            block.rank,
            block.thread,
            block.batch,
            block.offset,
            block.records,
            block.histories,
            {ids.first, ids.last},
            {}};
}

/// The caller gets the base of each of these two, which points into the rest.
struct OwnedDamage : hlog_damage_list {
    explicit OwnedDamage(std::vector<Damage> all) : hlog_damage_list{}, found(std::move(all)) {
        for (const Damage& each : found) {
            table.push_back(damage_in_c(each));
        }
        items = table.data();
        count = table.size();
    }

    std::vector<Damage> found;
    std::vector<hlog_damage> table;
};

struct OwnedVerification : hlog_verification {
    explicit OwnedVerification(Verification found)
        : hlog_verification{}, list(std::move(found.damage)) {
        for (const RepeatedId& each : found.repeated) {
            identities.push_back({each.batch, each.id});
        }
        state = static_cast<hlog_state>(found.state);
        counts = counts_in_c(found.counts);
        damage = {list.items, list.count};
        repeats = found.repeats;
        repeated = identities.data();
        repeated_count = identities.size();
    }

    OwnedDamage list;
    std::vector<hlog_repeated_id> identities;
};

VerifyOptions verify_options_of(const hlog_verify_options* passed) {
    VerifyOptions options;
    if (passed != nullptr) {
        constexpr std::size_t first_size = offsetof(hlog_verify_options, threads) + sizeof(size_t);
        const hlog_verify_options given =
            with_defaults(*passed, HLOG_VERIFY_OPTIONS_INIT, first_size, "options");
        options.threads = given.threads;
        if (given.memory_bytes != 0) {
            options.memory_bytes = given.memory_bytes;
        }
    }
    return options;
}

}  // namespace

}  // namespace hlog::c

using namespace hlog::c;

hlog_status hlog_reader_damage(const hlog_reader* reader, hlog_damage_list** list) {
    return call([&] {
        hlog_damage_list*& made = cleared(list, "list");
        made = new OwnedDamage(required(reader, "reader")->reader.damage());
    });
}

void hlog_damage_list_free(hlog_damage_list* list) {
    delete static_cast<OwnedDamage*>(list);
}

hlog_status hlog_reader_verify(const hlog_reader* reader, const hlog_verify_options* options,
                               hlog_verification** verification) {
    return call([&] {
        hlog_verification*& made = cleared(verification, "verification");
        made = new OwnedVerification(
            required(reader, "reader")->reader.verify(verify_options_of(options)));
    });
}

void hlog_verification_free(hlog_verification* verification) {
    delete static_cast<OwnedVerification*>(verification);
}

hlog_status hlog_recover(const char* path, hlog_recovery* recovery) {
    return call([&] {
        const hlog::Recovery done = hlog::recover(required(path, "path"));
        if (recovery != nullptr) {
            *recovery = {done.was_closed, done.torn_blocks, {}};
        }
    });
}

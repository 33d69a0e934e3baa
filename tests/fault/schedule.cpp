#include "fault/schedule.hpp"

#include <array>
#include <exception>

#include "fault/campaign.hpp"
#include "fault/shared_survey.hpp"

namespace hlog::test {
namespace {

void check_lookup(Campaign& campaign, const Reader& reader, const Content& content) {
    const std::uint64_t id = campaign.random.below(campaign.ids);
    Content expected;
    for (const auto& entry : content.histories) {
        if (entry.first.second == id) {
            expected.histories.insert(entry);
        }
    }
    Content found;
    Scan scan = reader.scan({.history = Range{id}, .empty_histories = true});
    found.take(scan);
    campaign.expect(found == expected, "looking up " + std::to_string(id) + " differs from a scan");
}

/// On copies, and without drawing on the campaign's random numbers.
void check_shared_survey(Campaign& campaign) {
    const sim::Image& image = campaign.disk.image(Campaign::log);
    const std::uint64_t seed = image.size() / sim::Image::page_bytes + campaign.jobs;
    const std::uint64_t ranks = 2 + seed / 2 % 7;
    const std::string difference = seed % 2 == 0 ? shared_resume_differs(image, ranks, seed)
                                                 : shared_reading_differs(image, ranks, seed / 2);
    campaign.expect(difference.empty(), difference);
    ++campaign.tally["shared surveys"];
}

/// Reads the log as a user would after a job, and holds it against the model.
void check_log(Campaign& campaign, bool power_lost) {
    Content content;
    if (campaign.disk.exists(Campaign::log)) {
        const Reader reader = campaign.disk.reader(Campaign::log);
        content = read_all(reader);
        check_lookup(campaign, reader, content);
        const Verification verified = campaign.disk.reader(Campaign::log).verify();
        for (const auto& damage : {reader.damage(), verified.damage}) {
            campaign.expect(damage.empty(), damage.empty() ? "" : damage[0].message);
        }
        const std::uint64_t echoes =
            reader.tables().size() > 1 ? reader.table("echoes").count().records : 0;
        campaign.expect(verified.counts.records == content.records() + echoes &&
                            verified.counts.histories == content.finished(),
                        "verify counts otherwise than a scan");
        campaign.expect(!campaign.must_be_closed || reader.state() == State::closed,
                        "a log that was closed is not");
        campaign.tally["torn blocks"] += reader.runs().back().torn_blocks;
        if (reader.state() == State::unclosed && !campaign.sabotage) {
            check_shared_survey(campaign);
        }
    } else {
        campaign.expect(!campaign.must_exist, "the log has lost its name");
    }
    const std::string objection = campaign.model.settle(content, power_lost);
    campaign.expect(objection.empty(), objection);
}

/// The digest of the campaign's task, done by one rank in one go.
std::string uninterrupted_digest(Campaign& campaign) {
    sim::Disk disk;
    sim::run(disk, {.interleave = false}, [&](sim::Rank& rank) {
        RawWriter log = rank.open(Campaign::log, tables_of_hits(campaign.several_tables),
                                  {.block_bytes = 1 << 16});
        for (std::uint64_t index = 0; index < campaign.batches * campaign.ids; ++index) {
            const Identity identity{index / campaign.ids, index % campaign.ids};
            log.set_batch(identity.first);
            append_hits(log.appender(0), identity.second, campaign.compute(identity, 1),
                        campaign.several_tables);
        }
        log.close();
    });
    return disk.reader(Campaign::log).digest();
}

History random_history(sim::Random& random, std::uint32_t job) {
    constexpr std::uint32_t long_history = 1500;  // Longer than the smallest extents.
    const std::uint32_t length =
        random.one_in(40)
            ? random.between(long_history / 3, 2 * long_history)
            : std::array<std::uint64_t, 4>{0, 1, 1, random.between(2, 120)}[random.below(4)];
    return {length, length == 0 ? 0 : job};
}

}  // namespace

History Campaign::compute(Identity identity, std::uint32_t job) {
    if (!physics_seed) {
        return random_history(random, job);
    }
    sim::Random own(*physics_seed + identity.first * ids + identity.second);
    return random_history(own, 1);
}

void Campaign::commit() {
    const std::string objection = model.commit(read_all(disk.reader(log)));
    expect(objection.empty(), "after opening, " + objection);
    must_exist = true;
}

bool Campaign::complete_below(std::uint64_t end) const {
    for (std::uint64_t index = 0; index < end * ids; ++index) {
        if (!model.holds({index / ids, index % ids})) {
            return false;
        }
    }
    return true;
}

std::string run_schedule(std::uint64_t seed, Tally& tally, const Sabotage& sabotage) {
    Campaign campaign(seed, tally, sabotage);
    try {
        for (std::uint64_t left = campaign.random.between(2, 6);
             left > 0 && campaign.failure.empty(); --left) {
            run_job(campaign, left == 1);
            check_log(campaign, false);
            if (campaign.failure.empty() && campaign.random.one_in(2)) {
                campaign.story += "the power fails\n";
                ++tally["power losses"];
                campaign.disk.lose_power(campaign.random);
                campaign.ended_flushed = campaign.ended_synced;
                check_log(campaign, true);
            }
            if (campaign.failure.empty() && campaign.disk.exists(Campaign::log) && left > 1 &&
                campaign.random.one_in(5)) {
                merge_log(campaign);
                check_log(campaign, false);
            }
        }
        if (campaign.physics_seed && campaign.failure.empty()) {
            ++tally["digests compared"];
            campaign.expect(
                campaign.disk.reader(Campaign::log).digest() == uninterrupted_digest(campaign),
                "the digest is not that of an uninterrupted run");
        }
        campaign.expect(campaign.complete_below(campaign.batches), "the task is not complete");
    } catch (const std::exception& error) {
        campaign.expect(false, error.what());
    }
    return campaign.failure.empty() ? "" : campaign.story + campaign.failure;
}

}  // namespace hlog::test

#include "fault/schedule.hpp"

#include <exception>

#include "fault/campaign.hpp"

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
        campaign.expect(verified.counts.records == content.records() &&
                            verified.counts.histories == content.finished(),
                        "verify counts otherwise than a scan");
        campaign.expect(!campaign.must_be_closed || reader.state() == State::closed,
                        "a log that was closed is not");
        campaign.tally["torn blocks"] += reader.runs().back().torn_blocks;
    } else {
        campaign.expect(!campaign.must_exist, "the log has lost its name");
    }
    const std::string objection = campaign.model.settle(content, power_lost);
    campaign.expect(objection.empty(), objection);
}

}  // namespace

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
        }
        campaign.expect(campaign.complete_below(campaign.batches), "the task is not complete");
    } catch (const std::exception& error) {
        campaign.expect(false, error.what());
    }
    return campaign.failure.empty() ? "" : campaign.story + campaign.failure;
}

}  // namespace hlog::test

#include "shared_survey.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "compact_file.hpp"
#include "read/open/snapshot.hpp"
#include "support/sim/heap.hpp"
#include "support/sim/job.hpp"
#include "write/restart/shared_log.hpp"

namespace hlog::bench {
namespace {

struct Event {
    std::uint64_t id = 0;
};

auto hlog_describe(Tag<Event> /*tag*/) {
    return record(key("id", &Event::id));
}

constexpr std::uint64_t ranks_of_a_host = 100;

/// Block `b` has the IDs 4 b, 4 b + 1 and 4 b + 3.
constexpr bool was_written(std::uint64_t id) {
    return id % 4 != 2;
}

void require(bool holds) {
    if (!holds) {
        throw std::runtime_error("the ranks have not found what was written");
    }
}

class SurveyJobs {
public:
    explicit SurveyJobs(const SurveyCase& survey)
        : survey_(survey),
          hosts_((survey.ranks + ranks_of_a_host - 1) / ranks_of_a_host),
          store_(survey.ranks * (survey.blocks_each + 40) + 1000) {}

    /// Returns the number of blocks.
    std::uint64_t write() {
        sim::run(names_, plan(), [this](sim::Rank& rank) {
            auto log = rank.open<Event>("log", {.block_bytes = 4096, .extent_bytes = 128 << 10});
            for (std::uint64_t left = blocks_of(rank.number()); left != 0; --left) {
                const std::uint64_t first = 4 * blocks_++;
                for (const std::uint64_t id : {first, first + 1, first + 3}) {
                    log.append({id});
                }
                log.flush();
            }
        });
        return blocks_;
    }

    SurveyCost cost_of(const std::function<void(sim::Rank&)>& work) {
        std::vector<std::uint64_t> bytes_read(survey_.ranks);
        sim::Plan counting = plan();
        counting.fate = [&bytes_read](const sim::Step& step) {
            bytes_read[step.rank] += step.kind == sim::Step::Kind::read ? step.bytes : 0;
            return sim::Fate::proceed;
        };
        SurveyCost cost;
        sim::run(names_, counting, [&](sim::Rank& rank) {
            sim::heap::reset(rank.number());
            work(rank);
            cost.heap_bytes = std::max(cost.heap_bytes, sim::heap::peak(rank.number()));
            cost.collectives = std::max(cost.collectives, rank.traffic().collectives);
        });
        cost.bytes_read = std::ranges::max(bytes_read);
        cost.shares = 1.0 * cost.bytes_read * survey_.ranks / (blocks_ * CompactStore::page_bytes);
        return cost;
    }

private:
    [[nodiscard]] std::uint64_t blocks_of(std::uint64_t rank) const {
        const std::uint64_t all = survey_.ranks * survey_.blocks_each;
        if (survey_.writers == Writers::one) {
            return rank == 0 ? all : 0;
        }
        const std::uint64_t weight = rank % hosts_ == 0 ? 100 : 1;
        return survey_.writers == Writers::fast_host
                   ? survey_.blocks_each * weight * hosts_ / (99 + hosts_)
                   : survey_.blocks_each;
    }

    sim::Plan plan() {
        return {.ranks = survey_.ranks,
                .hosts = survey_.writers == Writers::one ? 1 : hosts_,
                .interleave = false,
                .file = [this](std::uint64_t) { return std::make_unique<CompactFile>(store_); }};
    }

    SurveyCase survey_;
    std::uint64_t hosts_;
    CompactStore store_;
    sim::Disk names_;
    std::uint64_t blocks_ = 0;
};

}  // namespace

SurveyFigures measure_survey(const SurveyCase& survey) {
    SurveyJobs jobs(survey);
    SurveyFigures figures{.blocks = jobs.write()};
    // One process has no room for thousands of catalogs, so this stops before it is sent.
    figures.read = jobs.cost_of([&figures](sim::Rank& rank) {
        sim::Group group = rank.group();
        write::SharedLog shared(group, rank.file("log"), "log", {});
        shared.read_catalog(read::Check::tails);
        if (rank.number() == 0) {
            require(Reader(shared.source).count().blocks == figures.blocks);
            figures.catalog_bytes = read::snapshot(*shared.source, true).size();
        }
    });
    figures.resume = jobs.cost_of([&figures](sim::Rank& rank) {
        const auto log = rank.open<Event>("log", {.mode = Mode::resume, .block_bytes = 4096});
        require(log.resumed_histories() == 3 * figures.blocks && !log.done(4 * figures.blocks));
        for (std::uint64_t id = rank.number(); id < 4 * figures.blocks; id += rank.size()) {
            require(log.done(id) == was_written(id));
        }
    });
    return figures;
}

}  // namespace hlog::bench

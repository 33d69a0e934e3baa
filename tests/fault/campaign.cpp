#include "fault/campaign.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace hlog::test {
namespace {

using Kind = sim::Step::Kind;
using Log = detail::Typed<Hit, RawWriter>;

constexpr std::array phase_names = {"create", "resume", "work", "close", "recover"};

class Job {
public:
    Job(Campaign& campaign, bool last);
    void run();

private:
    /// What one appender has been given since it last synced.
    struct Stream {
        std::vector<Identity> unsynced;
        std::size_t flushed = 0;
        std::uint64_t batch_flushed = 0;
        std::uint64_t batch_synced = 0;
    };
    /// A rank stops before the ID at `place` of `batch`.
    struct Stop {
        std::uint64_t batch = 0;
        std::uint64_t place = 0;
        bool at_once = false;  ///< Before its first call.
    };
    struct Progress {
        Phase phase = Phase::create;
        std::map<Kind, std::uint64_t> steps{};
    };

    void choose_mode(bool last);
    void choose_stops(bool last);
    sim::Fate fate(const sim::Step& step);
    void write(sim::Rank& rank);
    void recover(sim::Rank& rank);
    void watch(sim::Rank& observer);
    void opened(const Log& log);
    void work(sim::Rank& rank, Log& log);
    void append(RawAppender& appender, Stream& stream, std::uint64_t id);
    void promise(Stream& stream, Promise promise, std::uint64_t batch);
    void promise_all(const sim::Rank& rank, Promise promise, std::uint64_t batch);
    void check_outcomes(bool killed);

    Campaign& campaign_;
    sim::Random& random_ = campaign_.random;
    std::uint32_t number_ = ++campaign_.jobs;
    std::uint64_t ranks_ = random_.between(1, random_.one_in(12) ? 70 : 5);
    Options options_{.allocator = static_cast<AllocatorKind>(random_.below(3)),
                     .block_bytes = 4096 * random_.between(1, 6),
                     .extent_bytes = random_.one_in(5) ? 0 : 4096 * random_.between(4, 9),
                     .threads = random_.one_in(5) ? 2U : 1U,
                     .compression = campaign_.compression};
    bool recovering_ = false;
    bool may_refuse_ = false;

    std::vector<Stop> stops_;
    bool dynamic_ = random_.one_in(2);  ///< Ranks take IDs as they come, not in turn.
    std::map<std::uint64_t, std::uint64_t> next_id_;
    std::uint64_t flush_odds_ = std::array{1, 3, 10, 100}[random_.below(4)];

    sim::Fate fault_ = sim::Fate::proceed;
    Phase fault_phase_ = Phase::work;
    bool fault_at_commit_ = random_.one_in(2);
    bool struck_ = false;
    bool opened_ = false;
    std::uint64_t first_batch_ = 0;
    std::vector<Stream> streams_;
    std::vector<Progress> progress_;
    std::set<std::string> outcomes_;  ///< The errors of the ranks that lived; empty for none.
};

Job::Job(Campaign& campaign, bool last) : campaign_(campaign) {
    options_.io = static_cast<Io>(random_.below(3));
    choose_mode(last);
    if (!last) {
        fault_ = std::array{sim::Fate::proceed, sim::Fate::fail, sim::Fate::kill_rank,
                            sim::Fate::kill_job, sim::Fate::kill_job}[random_.below(5)];
        const Phase opening = options_.mode == Mode::resume ? Phase::resume : Phase::create;
        fault_phase_ = recovering_
                           ? Phase::recover
                           : std::array{opening, Phase::work, Phase::close}[random_.below(3)];
    }
    choose_stops(last);
    streams_.resize(ranks_ * options_.threads);
    progress_.resize(ranks_);
}

void Job::choose_stops(bool last) {
    const auto somewhere = [this] {
        return Stop{random_.below(campaign_.batches), random_.between(0, campaign_.ids)};
    };
    const std::uint64_t choice = last ? 0 : random_.below(4);
    stops_.assign(ranks_, choice == 1 ? somewhere() : Stop{campaign_.batches - 1, campaign_.ids});
    if (choice >= 2) {
        for (Stop& stop : stops_) {
            stop = random_.one_in(3) ? stop : somewhere();
            // Only a call to done() on some rank shows that such a rank is not idle by design.
            stop.at_once = ranks_ <= campaign_.ids && random_.one_in(8);
        }
    }
}

void Job::choose_mode(bool last) {
    if (!campaign_.disk.exists(Campaign::log)) {
        return;
    }
    options_.mode = Mode::resume;
    const std::uint64_t choice = last ? 0 : random_.below(12);
    if (choice == 11) {
        options_.mode = Mode::replace;
    } else if (choice >= 9) {
        recovering_ = true;
        ranks_ = 1;
    } else if (choice >= 6) {
        const std::uint64_t kept = random_.below(campaign_.batches);
        // Closing ends a batch, even where the job stopped in the middle of it.
        if (campaign_.complete_below(kept + 1) || kept >= campaign_.ended_by_close ||
            campaign_.disk.reader(Campaign::log).runs().back().end != RunInfo::End::closed) {
            may_refuse_ = kept >= campaign_.ended_flushed;
            options_.rollback_to_batch = kept;
        }
    }
}

void Job::run() {
    const auto& rollback = options_.rollback_to_batch;
    campaign_.story +=
        "job " + std::to_string(number_) + ": " +
        (recovering_ ? "recover"
                     : std::array{"create", "replace", "resume"}[static_cast<int>(options_.mode)]) +
        (rollback ? " after batch " + std::to_string(*rollback) : "") + " on " +
        std::to_string(ranks_) + " x " + std::to_string(options_.threads) + ", " +
        std::string(to_string(options_.allocator)) + ", " + std::string(to_string(options_.io)) +
        "\n";
    if (options_.mode == Mode::replace || rollback) {
        const std::uint64_t first = rollback ? *rollback + 1 : 0;
        campaign_.model.begin_dropping(first);
        campaign_.ended_flushed = std::min(campaign_.ended_flushed, first);
        campaign_.ended_synced = std::min(campaign_.ended_synced, first);
    }
    campaign_.must_be_closed = campaign_.must_be_closed && recovering_;
    sim::Plan plan{.ranks = ranks_,
                   .hosts = random_.between(1, ranks_),
                   .seed = random_.next(),
                   .fate = [this](const sim::Step& step) { return fate(step); }};
    if (random_.one_in(3)) {
        plan.observer = [this](sim::Rank& observer) { watch(observer); };
    }
    check_outcomes(!sim::run(campaign_.disk, plan, [this](sim::Rank& rank) {
        std::string outcome;
        try {
            recovering_ ? recover(rank) : write(rank);
        } catch (const Error& error) {
            outcome = error.what();
        }
        if (rank.alive()) {
            outcomes_.insert(outcome);
        }
    }));
    if (opened_) {
        std::set<std::uint64_t> last_batches;
        for (const Stop& stop : stops_) {
            if (!stop.at_once) {
                last_batches.insert(std::max(first_batch_, stop.batch));
            }
        }
        campaign_.ended_by_close =
            1 + (last_batches.empty() ? first_batch_ : *last_batches.begin());
        campaign_.tally["uneven closes"] += campaign_.must_be_closed && last_batches.size() > 1;
        campaign_.ended_flushed = campaign_.ended_synced = UINT64_MAX;
        for (const Stream& stream : streams_) {
            campaign_.ended_flushed = std::min(campaign_.ended_flushed, stream.batch_flushed);
            campaign_.ended_synced = std::min(campaign_.ended_synced, stream.batch_synced);
        }
    }
}

void Job::check_outcomes(bool killed) {
    if (killed) {
        return;
    }
    const std::string& error = *outcomes_.rbegin();
    campaign_.expect(outcomes_.size() == 1, "only some ranks raise: " + error);
    if (struck_) {
        campaign_.expect(!error.empty(), "a failure went unreported");
    } else if (may_refuse_ && !opened_ && error.find("batch") != std::string::npos) {
        ++campaign_.tally["rollbacks refused"];
    } else {
        campaign_.expect(error.empty(), "without any fault: " + error);
    }
}

sim::Fate Job::fate(const sim::Step& step) {
    auto& [phase, steps] = progress_[step.rank];
    const std::uint64_t earlier = steps[step.kind]++;
    if (campaign_.sabotage && campaign_.sabotage(step, phase, earlier)) {
        return sim::Fate::ignore;
    }
    if (struck_ || fault_ == sim::Fate::proceed || phase != fault_phase_) {
        return sim::Fate::proceed;
    }
    // The few steps with which rank 0 commits get as many faults as all others together.
    if (phase == Phase::work) {
        struck_ = random_.one_in(campaign_.ids * campaign_.batches);
    } else if (step.kind == Kind::read) {
        struck_ = random_.one_in(300);
    } else {
        struck_ =
            fault_at_commit_ ? step.rank == 0 && random_.one_in(6) : random_.one_in(3 * ranks_ + 3);
    }
    if (!struck_) {
        return sim::Fate::proceed;
    }
    const std::string event = (fault_ == sim::Fate::fail ? "failures in " : "kills in ") +
                              std::string(phase_names[static_cast<int>(phase)]);
    ++campaign_.tally[event];
    ++campaign_.tally["faults with io " + std::string(to_string(options_.io))];
    campaign_.story += "  " + event + ": rank " + std::to_string(step.rank) + ", step of kind " +
                       std::to_string(static_cast<int>(step.kind)) + " after " +
                       std::to_string(earlier) + ", offset " + std::to_string(step.offset) + "\n";
    return fault_;
}

void Job::recover(sim::Rank& rank) {
    progress_[0] = {Phase::recover};
    if (!rank.recover(Campaign::log).was_closed) {
        ++campaign_.tally["recoveries"];
        campaign_.commit();
        campaign_.must_be_closed = true;
    }
}

void Job::write(sim::Rank& rank) {
    Progress& progress = progress_[rank.number()];
    progress = {options_.mode == Mode::resume ? Phase::resume : Phase::create};
    bool abandoned = false;
    {
        Log log(rank.open(Campaign::log, tables_of_hits(campaign_.several_tables), options_));
        opened(log);
        progress = {Phase::work};
        abandoned = fault_ == sim::Fate::kill_rank && random_.one_in(4 * ranks_);
        if (abandoned) {
            work(rank, log);
        } else {
            log.close_after([&] {
                work(rank, log);
                progress = {Phase::close};
            });
        }
    }
    if (abandoned) {
        if (rank.alive()) {
            ++campaign_.tally["writers destroyed unclosed"];
            promise_all(rank, Promise::flushed, 0);
        }
        rank.die();
    }
    promise_all(rank, Promise::synced, 0);
    campaign_.must_be_closed = true;
}

void Job::opened(const Log& log) {
    if (std::exchange(opened_, true)) {
        return;
    }
    first_batch_ = log.batch();
    campaign_.commit();
    campaign_.tally["rollbacks"] += options_.rollback_to_batch ? 1 : 0;
    campaign_.expect(log.resumed_histories() == campaign_.model.finished(),
                     "resumed_histories() is wrong");
    campaign_.expect(campaign_.complete_below(log.batch()), "resumed past an incomplete batch");
    campaign_.expect(log.batch() >= campaign_.ended_flushed, "resumed in a batch that all ended");
    for (Stream& stream : streams_) {
        stream.batch_flushed = stream.batch_synced = log.batch();
    }
}

void Job::work(sim::Rank& rank, Log& log) {
    const Stop stop = stops_[rank.number()];
    if (stop.at_once) {
        return;
    }
    log.set_batch(log.batch());
    for (std::uint64_t batch = log.batch(); batch <= stop.batch; ++batch) {
        if (batch > log.batch()) {
            log.set_batch(batch);
            promise_all(rank, Promise::flushed, batch);
        }
        for (std::uint64_t turn = rank.number();; turn += ranks_) {
            rank.compute();
            const std::uint64_t place = dynamic_ ? next_id_[batch]++ : turn;
            if (place >= (batch == stop.batch ? stop.place : campaign_.ids)) {
                break;
            }
            const std::uint64_t id = number_ % 2 == 0 ? campaign_.ids - 1 - place : place;
            const std::size_t thread = random_.below(options_.threads);
            RawAppender appender = static_cast<RawWriter&>(log).appender(thread);
            const bool done = campaign_.model.holds({batch, id});
            campaign_.expect(appender.done(id) == done, "done() is wrong for " + name({batch, id}));
            if (!done) {
                append(appender, streams_[rank.number() * options_.threads + thread], id);
            }
        }
    }
}

void Job::append(RawAppender& appender, Stream& stream, std::uint64_t id) {
    const std::uint64_t batch = appender.batch();
    const auto add = [&](std::uint64_t added, History history) {
        campaign_.model.add({batch, added}, history);
        stream.unsynced.emplace_back(batch, added);
    };
    const History history = campaign_.compute({batch, id}, number_);
    const std::vector<Hit> records = hits(id, history);
    add(id, history);
    if (campaign_.several_tables || random_.one_in(4)) {
        append_hits(appender, id, history, campaign_.several_tables, random_.one_in(2));
    } else if (history.length == 1 && random_.one_in(2)) {
        appender.append(records.data());
    } else {
        appender.append(id, records.data(), records.size());
    }
    if (!campaign_.physics_seed && campaign_.unnamed_bits < 60 && random_.one_in(8)) {
        const std::uint64_t bit = campaign_.unnamed_bits++;
        add(Model::unnamed + bit, {});
        appender.append_unnamed(std::uint64_t{1} << bit);
    }
    if (random_.one_in(flush_odds_)) {
        const bool sync = random_.one_in(3);
        sync ? appender.sync() : appender.flush();
        promise(stream, sync ? Promise::synced : Promise::flushed, batch);
    }
}

void Job::promise(Stream& stream, Promise promise, std::uint64_t batch) {
    const bool synced = promise == Promise::synced;
    for (std::size_t at = synced ? 0 : stream.flushed; at < stream.unsynced.size(); ++at) {
        campaign_.model.promise(stream.unsynced[at], promise);
    }
    stream.batch_flushed = std::max(stream.batch_flushed, batch);
    if (synced) {
        stream.unsynced.clear();
        stream.batch_synced = stream.batch_flushed;
    }
    stream.flushed = stream.unsynced.size();
}

void Job::promise_all(const sim::Rank& rank, Promise promise, std::uint64_t batch) {
    for (std::size_t thread = 0; thread < options_.threads; ++thread) {
        this->promise(streams_[rank.number() * options_.threads + thread], promise, batch);
    }
}

/// Follows the log while it is written. After each refresh, all that was flushed before is there.
void Job::watch(sim::Rank& observer) {
    const bool same_log = options_.mode == Mode::resume && !options_.rollback_to_batch;
    while (!opened_ && !same_log) {
        if (!observer.job_running()) {
            return;
        }
        observer.compute();
    }
    Reader reader = observer.reader(Campaign::log);
    Scan scan = reader.follow({.empty_histories = true});
    Content seen;
    for (bool running = true; running;) {
        for (std::uint64_t pause = random_.below(30); pause > 0; --pause) {
            observer.compute();
        }
        running = observer.job_running();
        const std::vector<Identity> due = campaign_.model.flushed();
        reader.refresh();
        seen.take(scan);
        const std::string objection = campaign_.model.objection(seen, due);
        campaign_.expect(objection.empty(), "to a live reader, " + objection);
        campaign_.expect(reader.state() != State::damaged, "a live reader sees damage");
        ++campaign_.tally["refreshes"];
    }
    campaign_.expect(
        seen == read_all(campaign_.disk.reader(Campaign::log)) && seen == read_all(reader),
        "a live reader ends with other histories than a new one");
}

}  // namespace

void run_job(Campaign& campaign, bool last) {
    Job(campaign, last).run();
}

}  // namespace hlog::test

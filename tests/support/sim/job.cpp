#include "support/sim/job.hpp"

#include <exception>
#include <stdexcept>
#include <utility>

#include "read/open/open.hpp"
#include "support/sim/backend.hpp"
#include "write/open.hpp"
#include "write/restart/shared_log.hpp"

namespace hlog::sim {

Job::Job(Disk& its_disk, const Plan& its_plan, std::function<void(std::size_t)> body)
    : disk(its_disk),
      plan(its_plan),
      number(disk.start_job()),
      scheduler(plan.ranks + (plan.observer ? 1 : 0), plan.seed, std::move(body)),
      network(scheduler, plan.ranks),
      random(~plan.seed),
      clocks(plan.ranks + 1) {}

bool Job::take(const Step& step, const std::function<void()>& cut_short) {
    if (plan.interleave) {
        scheduler.yield();
    }
    if (step.rank == plan.ranks) {
        return true;
    }
    network.require_alive(step.rank);
    const Fate fate = plan.fate ? plan.fate(step) : Fate::proceed;
    if (fate == Fate::proceed || fate == Fate::ignore) {
        return fate == Fate::proceed;
    }
    if (cut_short) {
        cut_short();
    }
    if (fate == Fate::kill_job) {
        kill_all();
    } else if (fate == Fate::kill_rank) {
        kill(step.rank);
    }
    network.require_alive(step.rank);
    throw step.kind == Step::Kind::write ? Error(ErrorCode::no_space, "the simulated disk is full")
                                         : Error(ErrorCode::io, "the simulated disk failed");
}

void Job::kill(std::uint64_t rank) {
    killed = true;
    network.kill(rank);
}

void Job::kill_all() {
    for (std::uint64_t rank = 0; rank < plan.ranks; ++rank) {
        kill(rank);
    }
}

std::uint64_t Rank::size() const {
    return job_->plan.ranks;
}

bool Rank::alive() const {
    return number_ == size() || job_->network.alive(number_);
}

bool Rank::job_running() const {
    return job_->scheduler.others_can_run();
}

RawWriter Rank::open(const std::string& name, const Schema& schema, const Options& options) {
    return write::open(make_backend(*job_, number_), name, schema, options);
}

RawWriter Rank::open(const std::string& name, const TableSchemas& tables, const Options& options) {
    return write::open(make_backend(*job_, number_), name, tables, options);
}

Recovery Rank::recover(const std::string& name) {
    return write::recover(*make_backend(*job_, number_), name, 1);
}

Group Rank::group() {
    return {job_->network, number_};
}

std::unique_ptr<io::File> Rank::file(const std::string& name) {
    return job_->open(number_, name);
}

Reader Rank::shared_reader(const std::string& name, const ReadOptions& options) {
    Group ranks = group();
    return write::open_reader(ranks, file(name), name, options);
}

Reader Rank::reader(const std::string& name, const ReadOptions& options) {
    return read::open(job_->open(number_, name), name, options);
}

void Rank::compute(double seconds) {
    job_->take({Step::Kind::compute, number_});
    job_->clocks[number_] += seconds;
}

void Rank::die() {
    job_->kill(number_);
    throw Error(ErrorCode::aborted, "the simulated process died");
}

Traffic& Rank::traffic() {
    return job_->network.traffic(number_);
}

bool run(Disk& disk, const Plan& plan, const std::function<void(Rank&)>& body) {
    std::exception_ptr first_error;
    Job job(disk, plan, [&](std::size_t number) {
        Rank rank(job, number);
        try {
            (number < plan.ranks ? body : plan.observer)(rank);
        } catch (...) {
            if (rank.alive() && !first_error) {
                first_error = std::current_exception();
            }
        }
    });
    const bool stuck = !job.scheduler.run();
    const bool killed = job.killed;
    if (stuck) {
        job.kill_all();
        job.scheduler.run();
    }
    if (first_error) {
        std::rethrow_exception(first_error);
    }
    if (stuck && !killed) {
        throw std::logic_error("the simulated ranks are left waiting for each other");
    }
    return !killed;
}

}  // namespace hlog::sim

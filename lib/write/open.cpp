#include "write/open.hpp"

#include "model/message.hpp"
#include "write/io_mode.hpp"
#include "write/open_log.hpp"
#include "write/overrides.hpp"
#include "write/resume.hpp"
#include "write/settings.hpp"
#include "write/takeover.hpp"

namespace hlog::write {
namespace {

Bytes encode(const Plan& plan) {
    format::Encoder out;
    out.string(plan.name).raw(plan.id).u64(plan.header_bytes).u64(plan.run).u64(plan.start);
    out.u64(plan.extent_bytes).u64(plan.block_bytes).u64(plan.first_batch);
    out.u64(plan.resumed_histories).u64(static_cast<std::uint64_t>(plan.compression));
    out.string(std::as_bytes(std::span(plan.kept_bits)));
    out.u64(plan.ramp.run_start).u64(plan.ramp.writers);
    return std::move(out.bytes);
}

Plan decode_plan(format::Decoder in) {
    Plan plan{in.text(), format::decode_file_id(in),
              in.u64(),  in.u64(),
              in.u64(),  in.u64(),
              in.u64(),  in.u64(),
              in.u64()};
    plan.compression = static_cast<Compression>(in.u64());
    for (const std::byte bits : in.string()) {
        plan.kept_bits.push_back(static_cast<std::uint8_t>(bits));
    }
    plan.ramp = {in.u64(), in.u64()};
    return plan;
}

/// Takes a log through the steps of opening. Until the last, nothing under its name changes,
/// except that a crashed run is recovered.
class Opener {
public:
    explicit Opener(detail::OpenLog& log)
        : log_(log), backend_(*log.backend), group_(backend_.group()) {}
    Opener(const Opener&) = delete;
    Opener& operator=(const Opener&) = delete;

    ~Opener() {
        if (!temporary_.empty()) {
            backend_.remove(temporary_);
        }
    }

    void run() {
        override_options(group_, log_.options);
        check_settings(group_, log_.path, log_.tables, log_.options);
        open_file();
        backend_.share(*log_.file);
        if (resumes_) {
            prepare_resume(log_);
        }
        const Bytes plan = from_rank_0(group_, [this] {
            make_plan();
            return encode(log_.plan);
        });
        IdTable finished = std::move(log_.plan.finished);
        log_.plan = decode_plan(format::Decoder(plan));
        log_.plan.finished = std::move(finished);
        log_.allocator = backend_.make_allocator(log_.plan.name, log_.plan.start, log_.options);
        on_all_ranks(group_, [this] { make_streams(); });
        on_all_ranks(group_, [this] {
            if (group_.rank() == 0) {
                commit();
            }
        });
    }

private:
    /// Null if a new log is to be made.
    std::unique_ptr<io::File> open_to_resume() {
        const Mode mode = log_.options.mode;
        if (mode != Mode::resume && mode != Mode::create_or_resume) {
            return nullptr;
        }
        try {
            return backend_.open(log_.path, false, log_.options);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::not_found) {
                throw;
            }
            if (mode == Mode::resume) {
                raise(error.code(), error.what(), ", or use the mode create_or_resume");
            }
            return nullptr;
        }
    }

    /// Collective. Rank 0 opens or creates the file, and then the others open it.
    void open_file() {
        const Bytes chosen = from_rank_0(group_, [this] {
            log_.file = open_to_resume();
            if (!log_.file) {
                temporary_ = backend_.temporary_name(log_.path, log_.options.mode == Mode::replace);
                log_.file = backend_.open(temporary_, true, log_.options);
            }
            take_over(*log_.file);
            return format::Encoder().string(temporary_).bytes;
        });
        const std::string temporary = format::Decoder(chosen).text();
        resumes_ = temporary.empty();
        log_.plan.name = resumes_ ? log_.path : temporary;
        on_all_ranks(group_, [this] {
            if (group_.rank() != 0) {
                join();
            }
        });
    }

    void make_plan() {
        Plan& plan = log_.plan;
        const Options& options = log_.options;
        RunLedger& ledger = log_.ledger;
        format::RunStart& start = ledger.footer.start;
        if (!resumes_) {
            plan.id = backend_.new_file_id();
            const TableSchemas& tables = log_.tables;
            plan.compression = options.compression;
            plan.kept_bits = kept_bits(tables, options.precision);
            header_ = format::encode(
                {plan.id, tables, options.attributes, options.histories_known,
                 options.grouping_known, options.compression,
                 coarser(plan.kept_bits, kept_bits(tables, options.source_precision))});
            plan.header_bytes = header_.size();
            ledger.footer.run_start = format::first_frame_offset(header_.size());
        }
        choose_sizes(plan, options, log_.layout, group_.size(), log_.file->stripe_bytes());
        ledger.header_bytes = plan.header_bytes;
        start.ranks = group_.size();
        start.threads = options.threads;
        start.allocator = options.allocator;
        open_thread_file(log_);
        start.io = options.io;
        start.direct_refused = io_in_use(log_) != options.io;
        start.time = backend_.now();
        start.first_batch = plan.first_batch;
        const Sharing& sharing = backend_.sharing();
        start.locked = sharing.locks_reach_all_hosts;
        start.extent_bytes = format::round_up(plan.extent_bytes, sharing.page_bytes);
        plan.extent_bytes = start.extent_bytes;
        plan.ramp = ramp_of(ledger.footer);
        plan.start =
            format::round_up(ledger.footer.run_start + run_start_bytes(ledger), sharing.page_bytes);
    }

    /// The random name of a new log proves that it is rank 0's file. A resume compares the file ID.
    void join() {
        try {
            log_.file = backend_.open(log_.plan.name, false, log_.options);
        } catch (const Error& error) {
            raise(error.code(), "this rank cannot use the file that rank 0 opened: ", error.what(),
                  "; all ranks need the same file system and directory");
        }
    }

    void make_streams() {
        const Plan& plan = log_.plan;
        log_.layout = Layout(log_.tables, plan.compression != Compression::none);
        for (std::size_t table = 0; table < log_.tables.size(); ++table) {
            log_.rounders.emplace_back(log_.layout.table(table),
                                       kept_in_table(log_.tables, plan.kept_bits, table));
        }
        log_.target = {log_.file.get(), &log_.layout,      plan.id,  plan.run,
                       plan.start,      plan.extent_bytes, plan.ramp};
        open_thread_file(log_);
        const std::size_t threads = log_.options.threads;
        const bool timed = log_.options.flush_interval >= FlushTimer::shortest_interval &&
                           backend_.has_real_clock();
        for (std::size_t thread = 0; thread < threads; ++thread) {
            log_.streams.push_back(
                std::make_unique<Stream>(log_, group_.rank() * threads + thread, timed));
        }
        if (timed) {
            log_.flush_timer.emplace(log_);
        }
    }

    void commit() {
        if (log_.plan.run != 0) {
            commit_start(log_.target, log_.ledger, true);
            backend_.sync_name(log_.path);  // An earlier run may never have.
            return;
        }
        write_preamble(log_.target, log_.ledger, header_);
        if (log_.options.sync_on_close) {
            log_.file->sync();
        }
        backend_.publish(temporary_, log_.path, log_.options.mode == Mode::replace);
        temporary_.clear();
        if (log_.options.sync_on_close) {
            backend_.sync_name(log_.path);
        }
    }

    detail::OpenLog& log_;
    Backend& backend_;
    Group& group_;
    bool resumes_ = false;
    std::string temporary_;
    Bytes header_;  ///< Of a new log, on rank 0.
};

}  // namespace

RawWriter open(std::unique_ptr<Backend> backend, const std::string& path,
               const TableSchemas& tables, const Options& options) {
    Group& group = backend->group();
    if (const auto failure =
            failure_of([&] { on_all_ranks(group, [&tables] { check_tables(tables); }); })) {
        group.close();
        raise(failure->code(), path, ": ", failure->what());
    }
    auto log = std::make_unique<detail::OpenLog>(path, tables, options);
    std::error_code ignored;
    log->absolute_path = std::filesystem::absolute(path, ignored);
    log->backend = std::move(backend);
    log->subject = group.size() > 1 ? message(path, ": rank ", group.rank()) : path;
    if (const auto failure = failure_of([&] { Opener(*log).run(); })) {
        static_cast<void>(release_handles(*log));
        raise(failure->code(), path, ": ", failure->what());
    }
    log->options.attributes.clear();
    return RawWriter(std::move(log));
}

}  // namespace hlog::write

#include "write/restart/shared_log.hpp"

#include <algorithm>

#include "model/message.hpp"
#include "read/open/snapshot.hpp"
#include "write/restart/shared_check.hpp"
#include "write/restart/shared_scan.hpp"

namespace hlog::write {

/// Rank 0 makes the catalog as a single reader does. Whenever that calls for a scan, it orders all
/// ranks, itself included, to take the step together.
class SharedLog::Director final : public read::Surveyor {
public:
    Director(SharedLog& shared, read::Check check, FinishedIds* ids)
        : group_(shared.group_),
          log_(shared.source->log),
          open_blocks_(shared.open_blocks),
          as_recovered_(shared.as_recovered_),
          check_(check),
          ids_(ids) {}

    /// Collective. Only rank 0 gets the catalog.
    read::Catalog read_catalog() {
        read::Catalog catalog;
        std::optional<Error> failure;
        if (group_.rank() == 0) {
            failure = failure_of([&] { catalog = read::read_catalog(log_, log_.slots(), *this); });
            if (in_step_) {
                raise(*failure);  // The others are raising it too.
            }
            order(Order::stop, {});
        } else {
            for (Bytes bytes; obey(bytes);) {
            }
        }
        on_all_ranks(group_, [&] {
            if (failure) {
                raise(*failure);
            }
        });
        return catalog;
    }

private:
    enum class Order : std::uint8_t { stop, scan, list_runs, find_blocks };

    void scan_run(const read::Run& run) override {
        order(Order::scan, {run.footer.run_start, run.footer.start.uniform_extent_bytes()});
    }

    RunEnds scan_all() override {
        order(Order::scan, {format::first_frame_offset(log_.header.bytes), 0});
        order(Order::list_runs, {});
        return std::move(run_ends_);
    }

    void find_blocks(read::Run& run, std::vector<Damage>& damage) override {
        run_ = std::move(run);
        const format::RunStart& start = run_.footer.start;
        order(Order::find_blocks, {run_.number, start.ranks, start.threads, start.first_batch,
                                   static_cast<std::uint64_t>(start.io)});
        run = std::move(run_);
        damage.insert(damage.end(), damage_.begin(), damage_.end());
        damage_.clear();
    }

    [[nodiscard]] std::uint64_t frames_end() const override { return found_.frames_end; }

    void order(Order kind, std::initializer_list<std::uint64_t> arguments) {
        format::Encoder out;
        out.u64(static_cast<std::uint64_t>(kind));
        for (const std::uint64_t argument : arguments) {
            out.u64(argument);
        }
        in_step_ = true;
        obey(out.bytes);
        in_step_ = false;
    }

    /// Collective. Carries out rank 0's order. Returns false if it was the last.
    bool obey(Bytes& bytes) {
        group_.broadcast(bytes, 0);
        format::Decoder in(bytes);
        const auto kind = static_cast<Order>(in.u64());
        if (kind == Order::scan) {
            from_ = in.u64();
            found_ = scan_shared(group_, log_, from_, in.u64());
        } else if (kind == Order::list_runs) {
            list_runs();
        } else if (kind == Order::find_blocks) {
            if (group_.rank() != 0) {
                run_ = {.number = in.u64()};
                run_.footer.start = {.ranks = in.u64(),
                                     .threads = in.u64(),
                                     .first_batch = in.u64(),
                                     .io = static_cast<Io>(in.u64())};
            }
            settle_run();
        }
        return kind != Order::stop;
    }

    void list_runs() {
        const auto tell_rank_0 = [this](Mail& mail) {
            for (const auto& [number, frames] : found_.runs) {
                format::Encoder& out = mail.to(0).u64(number);
                for (const auto* offsets : {&frames.starts, &frames.footers}) {
                    for (const std::uint64_t offset : *offsets) {
                        out.u64(offset);
                    }
                    out.u64(0);
                }
            }
        };
        // Such a scan gives each rank one slice, in the order of the ranks, so the offsets ascend.
        deliver(group_, tell_rank_0, [this](format::Decoder& in) {
            read::Survey::RunEnds& ends = run_ends_[in.u64()];
            for (auto* offsets : {&ends.starts, &ends.footers}) {
                while (const std::uint64_t offset = in.u64()) {
                    offsets->push_back(offset);
                }
            }
        });
    }

    /// As `Survey::update`, though it reads the headers again.
    void scan_again() {
        ScanShare fresh = scan_shared(group_, log_, from_, 0);
        for (const auto& [number, run] : found_.runs) {
            for (const auto& [id, writer] : run.writers) {
                read::Survey::WriterFrames& now = fresh.runs[number].writers[id];
                now.previous_mark = writer.mark;
                now.mark = std::max(now.mark, writer.mark);
            }
        }
        found_ = std::move(fresh);
    }

    void settle_run() {
        std::optional<SharedRun> frames;
        frames.emplace(group_, log_.layout, run_, found_.runs[run_.number].writers);
        if (frames->misses_synced_block()) {
            frames.reset();
            scan_again();
            frames.emplace(group_, log_.layout, run_, found_.runs[run_.number].writers);
        }
        if (check_ == read::Check::tails) {
            check_tails(group_, log_, run_, *frames);
            frames->note_gaps(run_, damage_);
            frames->send_blocks(run_);
            return;
        }
        // A log that has lost a block is not recovered, so its file will not grow.
        const std::uint64_t end = frames->misses_synced_block() ? 0 : found_.frames_end;
        as_recovered_.emplace(padded_to(group_, *log_.file, end), log_.header);
        check_all(group_, *as_recovered_, run_.number, *frames, ids_);
        frames->note_gaps(run_, damage_);
        on_all_ranks(group_, [&] {
            for (auto& [id, writer] : frames->held) {
                for (auto& [sequence, found] : std::exchange(writer.blocks, {})) {
                    if (found.kept) {
                        open_blocks_.push_back(std::move(found));
                    }
                }
            }
        });
    }

    Group& group_;
    const read::LogFile& log_;
    std::vector<read::Survey::FoundBlock>& open_blocks_;
    std::optional<read::LogFile>& as_recovered_;
    read::Check check_;
    FinishedIds* ids_;
    bool in_step_ = false;

    std::uint64_t from_ = 0;
    ScanShare found_;

    // What the steps fill in, on rank 0.
    RunEnds run_ends_;
    read::Run run_;
    std::vector<Damage> damage_;
};

SharedLog::SharedLog(Group& group, std::shared_ptr<const io::File> file, const std::string& path,
                     const ReadOptions& options)
    : group_(group) {
    std::vector<Damage> damage;
    const Bytes first = from_rank_0(group, [&] {
        const format::Header header = read::read_header(*file, damage);
        return std::move(format::Encoder().string(format::encode(header)).u64(header.bytes).bytes);
    });
    on_all_ranks(group, [&] {
        format::Decoder in(first);
        format::Header header = format::decode_header(in.string());
        header.bytes = in.u64();
        if (group.rank() != 0 && !read::has_file_id(*file, header.bytes, header.id)) {
            raise(ErrorCode::mismatch,
                  "this rank sees another file under that name than rank 0; all ranks need the "
                  "same file system and directory");
        }
        source = std::make_shared<detail::Source>(std::move(file), std::move(header), path, options,
                                                  read::Check::tails);
        for (const Damage& item : damage) {
            source->report(item);
        }
    });
}

void SharedLog::read_catalog(read::Check check, FinishedIds* ids) {
    read::Catalog catalog = Director(*this, check, ids).read_catalog();
    on_all_ranks(group_, [&] { source->adopt(std::move(catalog)); });
}

void SharedLog::share_catalog(bool with_index) {
    const Bytes snapshot = from_rank_0(group_, [&] { return read::snapshot(*source, with_index); });
    on_all_ranks(group_, [&] {
        if (group_.rank() != 0 || with_index) {
            read::adopt_snapshot(snapshot, *source);
        }
    });
}

void SharedLog::walk(Range batches,
                     const std::function<bool(std::uint64_t, const format::Entry&, Range)>& visit) {
    const auto catalog = source->catalog();
    std::vector<Errand> frames;
    const auto offer = [&](const read::Run& run, const format::Entry& entry) {
        const Range live{batches.first, std::min(batches.last, run.last_batch)};
        if (live.first <= live.last && entry.summary.batch_min <= live.last &&
            entry.summary.batch_max >= live.first && visit(run.number, entry, live) &&
            !entry.is_block) {
            frames.push_back({run.number, entry});
        }
    };
    on_all_ranks(group_, [&] {
        for (const read::Run& run : catalog->runs) {
            if (group_.rank() == 0 && run.footer.root) {
                offer(run, *run.footer.root);
            }
        }
    });
    for (std::size_t depth = 0; on_any_rank(group_, !frames.empty()); ++depth) {
        const std::vector<Errand> mine =
            spread(group_, source->log.layout, std::exchange(frames, {}));
        on_all_ranks(group_, [&] {
            for (const Errand& frame : mine) {
                const read::Run& run = catalog->runs.at(frame.run);
                const auto children = source->children(run, frame.entry, depth);
                for (const format::Entry& entry : *children) {
                    offer(run, entry);
                }
            }
        });
    }
}

Reader open_reader(Group& group, std::shared_ptr<const io::File> file, const std::string& path,
                   const ReadOptions& options) {
    SharedLog shared(group, std::move(file), path, options);
    shared.read_catalog(read::Check::tails);
    shared.share_catalog(true);
    return Reader(shared.source);
}

}  // namespace hlog::write

#include "read/query/repeat_finder.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "io/scratch.hpp"
#include "model/message.hpp"
#include "model/threads.hpp"
#include "read/query/block_ids.hpp"

namespace hlog::read {
namespace {

constexpr std::size_t listed_repeats = 100;

/// Half the memory is for the bins that are being searched, at up to 24 bytes for each ID. A bin
/// also stays small enough to be sorted in a moment, so that a cancellation is soon heard.
std::uint64_t bins_for(std::uint64_t histories, std::size_t memory_bytes, std::size_t threads) {
    const std::uint64_t ids_in_a_bin =
        std::clamp<std::uint64_t>(memory_bytes / 2 / threads / 24, 1, 1 << 19);
    return std::min<std::uint64_t>(histories / ids_in_a_bin + 1, 1 << 16);
}

template <class Step>
void on_temporary_file(const Step& step) {
    with_context(message("its temporary file in ", io::temporary_directory(),
                         " (set TMPDIR, or allow more memory)"),
                 step);
}

}  // namespace

void RepeatFinder::Repeats::add(std::uint64_t batch, const IdRun& ids) {
    count += ids.count;
    for (std::uint64_t i = 0; i < std::min<std::uint64_t>(ids.count, listed_repeats); ++i) {
        list(batch, ids.first + i * ids.stride);
    }
}

void RepeatFinder::Repeats::list(std::uint64_t batch, std::uint64_t id) {
    if (lowest.size() < listed_repeats || std::pair(batch, id) < *lowest.rbegin()) {
        lowest.emplace(batch, id);
    }
    if (lowest.size() > listed_repeats) {
        lowest.erase(std::prev(lowest.end()));
    }
}

RepeatFinder::RepeatFinder(std::uint64_t histories, std::size_t memory_bytes, std::size_t threads)
    : threads_(threads),
      dealing_(bins_for(histories, memory_bytes, threads)),
      // The other half is for what waits in the bins, whose buffers grow by doubling.
      bin_bytes_(std::max<std::size_t>(memory_bytes / 4 / dealing_.count(), 1024)),
      sieve_([this](std::uint64_t batch, const IdRun& run) { put(batch, run); }),
      bins_(dealing_.count()) {}

void RepeatFinder::add(std::uint64_t batch, std::span<const IdRun> runs) {
    const std::lock_guard lock(mutex_);
    for (const IdRun& run : runs) {
        sieve_.add(batch, run);
    }
}

void RepeatFinder::put(std::uint64_t batch, const IdRun& run) {
    // Small batches often have the same IDs, and must not all go to one bin.
    Bin& bin = bins_[(dealing_.part_of(run.first) + batch % bins_.size()) % bins_.size()];
    put_run(bin.runs, batch, run);
    if (bin.runs.bytes.size() < bin_bytes_) {
        return;
    }
    Bytes& bytes = bin.runs.u64(bin.last.offset).u64(bin.last.bytes).bytes;
    on_temporary_file([&] {
        if (!file_) {
            file_.emplace(io::temporary_directory(), io::PosixFile::Access::scratch);
        }
        file_->write(file_bytes_, bytes);
    });
    bin.last = {file_bytes_, bytes.size()};
    file_bytes_ += bytes.size();
    bytes.clear();
}

/// Runs of different strides cannot be compared as wholes, so all but the commonest go to the bins.
void RepeatFinder::keep_one_stride_for_each_batch() {
    std::vector<LongRun> kept;
    for (std::span rest(sieve_.long_runs); !rest.empty();) {
        const std::uint64_t batch = rest.front().batch;
        const std::span runs(rest.begin(),
                             std::ranges::upper_bound(rest, batch, {}, &LongRun::batch));
        rest = rest.subspan(runs.size());
        std::map<std::uint64_t, std::uint64_t> ids_by_stride;
        for (const LongRun& run : runs) {
            ids_by_stride[run.stride] += run.ids().count;
        }
        const std::uint64_t commonest =
            std::ranges::max_element(ids_by_stride, {}, [](const auto& item) {
                return item.second;
            })->first;
        for (const LongRun& run : runs) {
            if (run.stride == commonest) {
                kept.push_back(run);
                continue;
            }
            cut_into_groups(batch, run.ids(), [this](std::uint64_t its_batch, const IdRun& piece) {
                Task::poll();
                put(its_batch, piece);
            });
        }
    }
    sieve_.long_runs = std::move(kept);
}

void RepeatFinder::search(std::uint64_t bin, Repeats& found) {
    const std::uint64_t bins = bins_.size();
    const auto id_of = [&](std::uint64_t batch, std::uint64_t local) {
        return dealing_.id_at((bin + bins - batch % bins) % bins, local);
    };
    std::map<std::uint64_t, IdCollector> batches;
    const auto collect = [&](format::ByteView runs) {
        Task::poll();
        for (format::Decoder in(runs); !in.rest().empty();) {
            const auto [batch, run] = take_run(in);
            const auto repeated = [&found, &id_of, its_batch = batch](std::uint64_t local) {
                found.add(its_batch, {id_of(its_batch, local), 0, 1});
            };
            batches.try_emplace(batch, repeated)
                .first->second.add({dealing_.local(run.first), run.stride, run.count});
        }
    };
    Bytes bytes = std::move(bins_[bin].runs.bytes);
    collect(bytes);
    for (Spilled at = bins_[bin].last; at.bytes != 0;) {
        bytes.resize(at.bytes);
        on_temporary_file([&] {
            if (file_->read(at.offset, bytes) != bytes.size()) {
                raise(ErrorCode::io, "it has been cut short");
            }
        });
        collect(std::span(bytes).first(bytes.size() - sizeof at));
        format::Decoder before(format::ByteView{bytes}.last(sizeof at));
        at = {before.u64(), before.u64()};
    }
    for (auto& item : batches) {
        const std::uint64_t batch = item.first;
        item.second.finish();
        // Not `equal_range`: Clang 14 cannot compile GCC 12's `subrange`.
        const std::span runs(
            std::ranges::lower_bound(sieve_.long_runs, batch, {}, &LongRun::batch),
            std::ranges::upper_bound(sieve_.long_runs, batch, {}, &LongRun::batch));
        if (runs.empty()) {
            continue;
        }
        item.second.for_each_run([&](const IdRun& run) {
            for (std::uint64_t i = 0; i < run.count; ++i) {
                if (const std::uint64_t id = id_of(batch, run.first + i * run.stride);
                    contains(runs, batch, id)) {
                    found.add(batch, {id, 0, 1});
                }
            }
        });
    }
}

void RepeatFinder::finish(Verification& result) {
    std::vector<Repeats> found(threads_);
    sieve_.flush();
    join(sieve_.long_runs,
         [&found](std::uint64_t batch, const IdRun& ids) { found[0].add(batch, ids); });
    keep_one_stride_for_each_batch();
    std::atomic<std::uint64_t> next_bin = 0;
    run_threads(threads_, [&](std::size_t thread) {
        for (std::uint64_t bin = next_bin++; bin < bins_.size(); bin = next_bin++) {
            search(bin, found[thread]);
        }
    });
    Repeats all;
    for (const Repeats& some : found) {
        result.repeats += some.count;
        for (const auto& [batch, id] : some.lowest) {
            all.list(batch, id);
        }
    }
    for (const auto& [batch, id] : all.lowest) {
        result.repeated.push_back({batch, id});
    }
}

}  // namespace hlog::read

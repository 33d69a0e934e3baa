// The file is cut into slices, which are dealt to the ranks. A slice may start inside a frame, and
// a payload may hold bytes that pass for a header. So each rank tells the others how far its frames
// reach into their slices, and a slice in which that changes anything is scanned again.

#include "write/restart/shared_scan.hpp"

#include <algorithm>
#include <optional>

#include "model/message.hpp"
#include "model/rotation.hpp"
#include "write/restart/mail.hpp"

namespace hlog::write {
namespace {

using read::Survey;

/// Adds what was found further on in the file.
void absorb(Survey::RunFrames& all, Survey::RunFrames& more) {
    all.starts.insert(all.starts.end(), more.starts.begin(), more.starts.end());
    all.footers.insert(all.footers.end(), more.footers.begin(), more.footers.end());
    all.writers.merge(more.writers);
    for (auto& [id, frames] : more.writers) {
        Survey::WriterFrames& writer = all.writers[id];
        writer.blocks.merge(frames.blocks);
        writer.last = std::max(writer.last, frames.last);
        writer.mark = std::max(writer.mark, frames.mark);
        for (const auto& [sequence, batch] : frames.open_batch) {
            writer.open_batch[sequence] = std::max(writer.open_batch[sequence], batch);
        }
    }
}

class SliceScanner {
public:
    SliceScanner(Group& group, const read::LogFile& log, std::uint64_t from, std::uint64_t extent)
        : group_(group),
          log_(log),
          dealing_{group.size()},
          from_(from),
          to_(std::max(from, agreed_size(group, *log.file))) {
        // A slice that starts inside a frame costs the reading of its rest, so it pays to cut
        // between extents. Many slices for each rank then even out the holes.
        constexpr std::uint64_t slices_each = 64;
        constexpr std::uint64_t small_extent = 8 << 20;
        const bool by_extents =
            extent != 0 && (extent <= small_extent || (to_ - from_) / extent >= 4 * group.size());
        extent_bytes_ = by_extents ? extent : 0;
        const std::uint64_t unit = by_extents ? extent : format::page_bytes;
        const std::uint64_t rounds = by_extents && group.size() > 1 ? slices_each : 1;
        origin_ = from_ / unit * unit;
        slice_bytes_ = format::round_up((to_ - origin_) / (rounds * group.size()) + 1, unit);
        for (std::uint64_t round = 0; round < rounds; ++round) {
            if (const std::uint64_t number = dealing_.item_of(group.rank(), round);
                begin(number) < to_) {
                slices_[number].from = begin(number);
            }
        }
    }

    ScanShare run() {
        while (scan_and_correct()) {
        }
        raise_first_refusal();
        ScanShare share;
        on_all_ranks(group_, [&] {
            for (auto& [number, slice] : slices_) {
                for (auto& [run, frames] : slice.survey->runs) {
                    absorb(share.runs[run], frames);
                }
                share.frames_end = std::max(share.frames_end, slice.survey->frames_end);
                slice.survey.reset();
            }
        });
        share.frames_end = group_.max(share.frames_end);
        return share;
    }

private:
    /// Has neither a survey nor a refusal while it waits to be scanned.
    struct Slice {
        std::uint64_t from = 0;  ///< Where the scan starts.
        std::optional<Survey> survey;
        std::optional<Error> refusal;  ///< Counts only once `from` is known to be right.
    };

    [[nodiscard]] std::uint64_t begin(std::uint64_t slice) const {
        return std::clamp(origin_ + slice * slice_bytes_, from_, to_);
    }

    void scan(std::uint64_t number, Slice& slice) const {
        try {
            slice.survey.emplace(log_, slice.from, begin(number + 1), extent_bytes_);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::unsupported) {
                throw;
            }
            slice.refusal = error;
        }
    }

    /// Collective. Returns whether any slice has to be scanned again.
    bool scan_and_correct() {
        std::map<std::uint64_t, std::uint64_t> covered;  // Maps a slice to where it is free from.
        const auto scan_and_tell = [this](Mail& mail) {
            for (auto& [number, slice] : slices_) {
                if (!slice.survey && !slice.refusal) {
                    scan(number, slice);
                }
                const std::uint64_t end = slice.survey ? slice.survey->frames_end : 0;
                for (std::uint64_t next = number + 1; begin(next) < std::min(end, to_); ++next) {
                    mail.to(dealing_.hand_of(next)).u64(next).u64(end);
                }
            }
        };
        deliver(group_, scan_and_tell, [&covered](format::Decoder& in) {
            std::uint64_t& end = covered[in.u64()];
            end = std::max(end, in.u64());
        });
        bool again = false;
        for (auto& [number, slice] : slices_) {
            const std::uint64_t from = std::max(begin(number), covered[number]);
            // A scan by extents may have taken zeros in a payload for the end of one.
            const bool saw_all = slice.survey && extent_bytes_ == 0;
            const Range same_result{slice.from, saw_all ? slice.survey->frames_begin : slice.from};
            if (!same_result.contains(from)) {
                slice = {from, {}, {}};
                again = true;
            }
        }
        return on_any_rank(group_, again);
    }

    void raise_first_refusal() {
        const auto refused = std::ranges::find_if(
            slices_, [](const auto& slice) { return slice.second.refusal.has_value(); });
        const std::uint64_t first =
            lowest(group_, refused == slices_.end() ? UINT64_MAX : refused->first);
        if (first != UINT64_MAX) {
            on_all_ranks(group_, [&] {
                if (slices_.contains(first)) {
                    raise(*refused->second.refusal);
                }
            });
        }
    }

    Group& group_;
    const read::LogFile& log_;
    Rotation dealing_;
    std::uint64_t from_;
    std::uint64_t to_;
    std::uint64_t extent_bytes_ = 0;  ///< 0 unless slices start where extents do.
    std::uint64_t origin_ = 0;
    std::uint64_t slice_bytes_ = 0;
    std::map<std::uint64_t, Slice> slices_;  ///< This rank's. The key is the slice's number.
};

}  // namespace

ScanShare scan_shared(Group& group, const read::LogFile& log, std::uint64_t from,
                      std::uint64_t extent_bytes) {
    log.forget_stale_pages();
    return SliceScanner(group, log, from, extent_bytes).run();
}

std::uint64_t agreed_size(Group& group, const io::File& file) {
    std::uint64_t size = 0;
    on_all_ranks(group, [&] { size = file.size(); });
    return group.max(size);
}

}  // namespace hlog::write

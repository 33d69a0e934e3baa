#include "read/open/survey.hpp"

#include <algorithm>
#include <utility>

#include "read/open/damage.hpp"

namespace hlog::read {

using format::Kind;

Survey::Survey(const LogFile& log, std::uint64_t from, std::uint64_t to, std::uint64_t extent_bytes)
    : log_(&log), gaps_{{from, to}} {
    update(extent_bytes);
}

void Survey::update(std::uint64_t extent_bytes) {
    for (auto& [number, run] : runs) {
        for (auto& [id, writer] : run.writers) {
            writer.previous_mark = writer.mark;
        }
    }
    std::vector<Gap> left;
    for (Gap gap : gaps_) {
        const auto visit = [&](std::uint64_t offset, const format::FrameHeader& header) {
            if (offset > gap.from) {
                left.push_back({gap.from, offset});
            }
            gap.from = offset + header.frame_bytes();
            frames_begin = std::min(frames_begin, offset);
            frames_end = std::max(frames_end, gap.from);
            take(offset, header);
        };
        log_->frames.scan(gap.from, gap.to, visit, extent_bytes);
        if (gap.from < gap.to) {
            left.push_back(gap);
        }
    }
    gaps_ = std::move(left);
}

void Survey::take(std::uint64_t offset, const format::FrameHeader& header) {
    if (header.run >= format::most_runs) {
        return;
    }
    if (header.kind == Kind::run_start) {
        runs[header.run].starts.push_back(offset);
    } else if (header.kind == Kind::footer) {
        runs[header.run].footers.push_back(offset);
    } else if (header.kind == Kind::block || header.kind == Kind::marker) {
        const format::WriterProgress& progress = header.progress;
        WriterFrames& writer = runs[header.run].writers[progress.writer];
        writer.last = std::max(writer.last, progress.sequence);
        writer.mark = std::max(writer.mark, progress.synced);
        std::uint64_t& open_batch = writer.open_batch[progress.sequence];
        open_batch = std::max(open_batch, progress.open_batch);
        if (header.kind == Kind::block) {
            take_block(writer, offset, header);
        }
    }
}

void Survey::take_block(WriterFrames& writer, std::uint64_t offset,
                        const format::FrameHeader& header) const {
    // A block whose fields make no sense counts as missing.
    static_cast<void>(damage_in([&] {
        format::BlockFields fields = format::decode_block_fields(header, log_->layout);
        if (fields.part == 0) {
            writer.blocks.try_emplace(
                header.progress.sequence,
                FoundBlock{{true, offset, fields.total_bytes, std::move(fields.summary)},
                           offset + header.frame_bytes()});
        }
    }));
}

}  // namespace hlog::read

#include "write/block_writer.hpp"

#include <utility>

#include "write/io_mode.hpp"
#include "write/open_log.hpp"

namespace hlog::write {

BlockWriter::BlockWriter(const detail::OpenLog& log) : log_(log), queue_(make_write_queue(log)) {
    Target target = log.target;
    target.queue = queue_.get();
    frames_ = log.allocator->make_writer(target);
}

SealedBlock BlockWriter::seal(BlockBuffer& block, std::uint64_t batch,
                              const format::WriterProgress& progress) {
    if (log_.tables.size() == 1 && !sealer_) {
        sealer_.emplace(log_.layout, log_.rounders[0], log_.plan.compression);
    } else if (log_.tables.size() > 1 && !table_sealer_) {
        table_sealer_.emplace(log_.layout, log_.rounders, log_.plan.compression);
    }
    SealedBlock sealed = sealer_ ? sealer_->seal(block) : table_sealer_->seal(block);
    sealed.summary.batch_min = sealed.summary.batch_max = batch;
    sealed.summary.first = sealed.summary.last = {progress.writer, progress.sequence};
    return sealed;
}

void BlockWriter::write(BlockBuffer& block, std::uint64_t batch,
                        const format::WriterProgress& progress) {
    const bool has_grown = block.has_outgrown(log_.plan.block_bytes);
    format::Entry entry = frames_->write_block(seal(block, batch, progress), progress);
    if (has_grown) {
        block.discard();
        discard();
    }
    if (entry.offset == 0) {
        unindexed.push_back(std::move(entry));
    } else {
        index.add(std::move(entry), *frames_);
    }
}

void BlockWriter::write_marker(const format::WriterProgress& progress) {
    frames_->write({.kind = format::Kind::marker, .progress = progress}, {});
}

void BlockWriter::write_last(BlockBuffer& block, std::uint64_t batch,
                             const format::WriterProgress& progress) {
    deferred_ = seal(block, batch, progress);
    if (deferred_bytes() <= room()) {
        unindexed.push_back(frames_->write_block(*std::exchange(deferred_, {}), progress));
    }
}

void BlockWriter::release() {
    queue_.reset();
    frames_->release();
}

std::uint64_t BlockWriter::deferred_bytes() const {
    return deferred_
               ? format::pad(format::block_header_bytes(log_.layout) + deferred_->payload.size())
               : 0;
}

void BlockWriter::write_deferred(std::uint64_t offset, const format::WriterProgress& progress) {
    if (deferred_) {
        FrameWriter tail(log_.target, offset);
        unindexed.push_back(tail.write_block(*std::exchange(deferred_, {}), progress));
    }
}

void BlockWriter::discard() {
    deferred_.reset();
    sealer_.reset();
    table_sealer_.reset();
}

}  // namespace hlog::write

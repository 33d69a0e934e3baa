#include "support/sim/backend.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "support/sim/workers.hpp"

namespace hlog::sim {
namespace {

using Kind = Step::Kind;

class RankFile : public io::File {
public:
    RankFile(Job& job, std::uint64_t rank, std::unique_ptr<io::File> file)
        : job_(job), rank_(rank), file_(std::move(file)) {}

    [[nodiscard]] std::uint64_t size() const override {
        job_.take({Kind::read, rank_});
        return file_->size();
    }

    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override {
        job_.take({Kind::read, rank_, offset, out.size()});
        return file_->read(offset, out);
    }

    void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
        const std::size_t part = job_.random.below(bytes.size() + 1);
        if (!job_.take({Kind::write, rank_, offset, bytes.size()},
                       [&] { file_->write(offset, bytes.first(whole_sectors(part))); })) {
            return;
        }
        // An observer may see a write half done.
        const std::size_t first = job_.plan.observer ? whole_sectors(part) : 0;
        if (first > 0) {
            file_->write(offset, bytes.first(first));
            job_.scheduler.yield();
            job_.network.require_alive(rank_);
        }
        file_->write(offset + first, bytes.subspan(first));
    }

    void sync() override {
        if (job_.take({Kind::sync, rank_})) {
            file_->sync();
        }
    }

    void truncate(std::uint64_t size) override {
        job_.take({Kind::truncate, rank_});
        file_->truncate(size);
    }

    void close() override {
        job_.take({Kind::close, rank_});
        file_->close();
    }

    /// Zeros the range as punching a hole does, so that releasing too much shows.
    void release(std::uint64_t offset, std::uint64_t bytes) override {
        const std::uint64_t end = std::min(offset + bytes, file_->size());
        while (job_.network.alive(rank_) && (offset = file_->next_data(offset)) < end) {
            const Bytes zeros(std::min<std::uint64_t>(end - offset, Image::page_bytes));
            file_->write(offset, zeros);
            offset += zeros.size();
        }
    }

    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override {
        return file_->next_data(offset);
    }
    [[nodiscard]] io::FileSystem file_system() const override { return file_->file_system(); }
    void send_writes_before(std::uint64_t offset) override {
        if (job_.network.alive(rank_)) {
            file_->send_writes_before(offset);
        }
    }
    bool lock(bool first) override { return file_->lock(first); }
    [[nodiscard]] Liveness writer() const override { return file_->writer(); }
    [[nodiscard]] bool is_direct() const override { return direct; }

    bool direct = false;

private:
    static std::size_t whole_sectors(std::size_t bytes) {
        return bytes - bytes % Inode::sector_bytes;
    }

    Job& job_;
    std::uint64_t rank_;
    std::unique_ptr<io::File> file_;
};

/// Host j of H takes extents j, j + H and so on. With `ahead`, a rank holds one in reserve.
class CountingAllocator : public write::ExtentAllocator {
public:
    CountingAllocator(Job& job, std::uint64_t rank, std::uint64_t hosts, bool ahead)
        : job_(job), rank_(rank), hosts_(hosts), ahead_(ahead) {}

    std::uint64_t claim() override {
        job_.take({Kind::claim, rank_});
        const std::uint64_t claimed = reserve_ ? *reserve_ : next();
        if (ahead_) {
            reserve_ = next();
        }
        return claimed;
    }

private:
    std::uint64_t next() { return rank_ % hosts_ + hosts_ * job_.claims[rank_ % hosts_]++; }

    Job& job_;
    std::uint64_t rank_;
    std::uint64_t hosts_;
    bool ahead_;
    std::optional<std::uint64_t> reserve_;
};

/// Moves the pointer and then writes, so a failure leaves a hole.
class PlacingAllocator : public write::FrameAppender {
public:
    PlacingAllocator(Job& job, std::unique_ptr<io::File> file)
        : job_(job), file_(std::move(file)) {}

    void append(std::span<const std::byte> frame) override {
        const std::uint64_t offset = job_.shared_pointer;
        job_.shared_pointer += frame.size();
        file_->write(offset, frame);
    }

private:
    Job& job_;
    std::unique_ptr<io::File> file_;
};

class Backend : public write::Backend {
public:
    Backend(Job& job, std::uint64_t rank) : job_(job), rank_(rank), group_(job.network, rank) {}

    write::Group& group() override { return group_; }

    std::unique_ptr<io::File> open(const std::string& name, bool create,
                                   const Options& /*options*/) override {
        job_.take({Kind::open, rank_});
        if (create) {
            job_.disk.create(name);
        }
        return job_.open(rank_, name);
    }

    std::unique_ptr<io::File> open_for_threads(const std::string& name, bool direct) override {
        auto file = open(name, false, {});
        static_cast<RankFile&>(*file).direct = direct;
        return file;
    }

    std::unique_ptr<write::Workers> make_workers(std::size_t threads,
                                                 write::Load /*load*/) override {
        return sim::make_workers(threads, job_.random);
    }

    std::string temporary_name(const std::string& path, bool replace) override {
        require_free(path, replace);
        return path + ".new" + std::to_string(job_.number);
    }

    void publish(const std::string& temporary, const std::string& path, bool replace) override {
        job_.take({Kind::publish, rank_});
        require_free(path, replace);
        job_.disk.rename(temporary, path);
    }

    void remove(const std::string& temporary) noexcept override {
        if (job_.network.alive(rank_)) {
            job_.disk.remove(temporary);
        }
    }

    void sync_name(const std::string& /*path*/) override {
        if (job_.take({Kind::sync_name, rank_})) {
            job_.disk.sync_names();
        }
    }

    std::unique_ptr<write::Allocator> make_allocator(const std::string& name, std::uint64_t start,
                                                     const Options& options) override {
        group_.max(0);
        if (rank_ == 0) {
            job_.claims.assign(job_.plan.hosts, 0);
            job_.shared_pointer = start;
        }
        std::unique_ptr<io::File> file = job_.open(rank_, name);
        group_.max(0);
        if (options.allocator == AllocatorKind::shared_pointer) {
            return std::make_unique<PlacingAllocator>(job_, std::move(file));
        }
        const bool rma = options.allocator == AllocatorKind::rma;
        return std::make_unique<CountingAllocator>(job_, rank_, rma ? 1 : job_.plan.hosts, rma);
    }

    format::FileId new_file_id() override {
        format::FileId id;
        for (std::byte& byte : id) {
            byte = static_cast<std::byte>(job_.random.next() + job_.number);
        }
        return id;
    }

    std::uint64_t now() override {
        return static_cast<std::uint64_t>((1.7e9 + 1e3 * job_.number + elapsed()) * 1e9);
    }

    double elapsed() override { return job_.clocks[rank_]; }
    [[nodiscard]] bool has_real_clock() const override { return false; }

private:
    void require_free(const std::string& path, bool replace) const {
        if (job_.disk.exists(path) && !replace) {
            throw Error(ErrorCode::exists, "the simulated file exists");
        }
    }

    Job& job_;
    std::uint64_t rank_;
    Group group_;
};

}  // namespace

std::unique_ptr<io::File> Job::open(std::uint64_t rank, const std::string& name) {
    return std::make_unique<RankFile>(
        *this, rank,
        plan.file ? plan.file(rank)
                  : std::make_unique<DiskFile>(disk.inode(name), Process{number, rank}));
}

std::unique_ptr<write::Backend> make_backend(Job& job, std::uint64_t rank) {
    return std::make_unique<Backend>(job, rank);
}

}  // namespace hlog::sim

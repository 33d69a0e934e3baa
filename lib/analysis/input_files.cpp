#include "analysis/input_files.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "format/header.hpp"
#include "io/posix_file.hpp"
#include "model/message.hpp"
#include "read/open/frames.hpp"
#include "read/open/open.hpp"

namespace hlog::analysis {
namespace {

/// Owns the files that were opened last. One that is being read stays open until that ends.
struct OpenFiles {
    std::mutex mutex;
    std::deque<std::shared_ptr<const io::File>> files;
    std::size_t most = 1;
};

/// A file for reading that is open only while `OpenFiles` has room for it.
class ReopeningFile final : public io::File {
public:
    ReopeningFile(const std::filesystem::path& path, std::shared_ptr<OpenFiles> pool)
        : pool_(std::move(pool)) {
        const auto file = admit(std::make_shared<io::PosixFile>(path, io::PosixFile::Access::read));
        path_ = std::filesystem::absolute(path);
        start_ = start_of(*file);
    }

    [[nodiscard]] std::uint64_t size() const override { return opened()->size(); }
    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override {
        return opened()->read(offset, out);
    }
    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override {
        return opened()->next_data(offset);
    }
    [[nodiscard]] Liveness writer() const override {
        Liveness found = Liveness::unknown;
        static_cast<void>(failure_of([&] { found = opened()->writer(); }));
        return found;
    }

    void write(std::uint64_t /*offset*/, std::span<const std::byte> /*bytes*/) override {
        refuse_change();
    }
    void sync() override { refuse_change(); }
    void truncate(std::uint64_t /*size*/) override { refuse_change(); }

private:
    [[noreturn]] static void refuse_change() {
        raise(ErrorCode::invalid_argument, "an input is open only for reading");
    }

    /// These bytes hold the file ID, and never change.
    static Bytes start_of(const io::File& file) {
        return read::read_bytes(file, 0, format::header_prefix_bytes);
    }

    std::shared_ptr<const io::File> admit(std::shared_ptr<const io::File> file) const {
        if (pool_->files.size() == pool_->most) {
            pool_->files.pop_front();
        }
        pool_->files.push_back(file);
        file_ = file;
        return file;
    }

    /// Never raises `ErrorCode::io`, which a reader would take for damage to one block.
    [[nodiscard]] std::shared_ptr<const io::File> opened() const {
        const std::lock_guard lock(pool_->mutex);
        std::shared_ptr<const io::File> file = file_.lock();
        if (file) {
            return file;
        }
        Bytes start;
        if (const auto failure = failure_of([&] {
                file = std::make_shared<io::PosixFile>(path_, io::PosixFile::Access::read);
                start = start_of(*file);
            })) {
            raise(ErrorCode::not_found,
                  "it was there when the merge began, but now: ", failure->what());
        }
        if (start != start_) {
            raise(ErrorCode::mismatch, "another file has taken its name since the merge began");
        }
        return admit(std::move(file));
    }

    std::shared_ptr<OpenFiles> pool_;
    std::filesystem::path path_;
    Bytes start_;
    mutable std::weak_ptr<const io::File> file_;  ///< Guarded by the pool's mutex.
};

std::size_t most_open_inputs() {
    rlimit limit{.rlim_cur = 1024, .rlim_max = 1024};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return std::clamp<rlim_t>(limit.rlim_cur / 4, 1, 1 << 20);
}

}  // namespace

void refuse_damage(const Reader& reader, bool salvage) {
    if (!salvage && reader.state() == State::damaged) {
        raise(ErrorCode::damaged, reader.path(), ": ", reader.damage().front().message,
              ". Use --salvage to take what is intact");
    }
}

std::vector<Reader> open_inputs(std::span<const std::filesystem::path> paths, bool salvage) {
    const ReadOptions options{.on_damage = salvage ? OnDamage::skip : OnDamage::raise};
    const auto pool = std::make_shared<OpenFiles>();
    pool->most = most_open_inputs();
    std::vector<Reader> readers;
    for (const std::filesystem::path& path : paths) {
        const auto reopening = [&] { return std::make_shared<ReopeningFile>(path, pool); };
        readers.push_back(paths.size() <= pool->most
                              ? Reader(path, options)
                              : read::open(with_context(path.native(), reopening), path, options));
        refuse_damage(readers.back(), salvage);
    }
    return readers;
}

}  // namespace hlog::analysis

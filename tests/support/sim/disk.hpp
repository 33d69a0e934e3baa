#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <hlog/reader.hpp>

#include "io/file.hpp"
#include "support/sim/image.hpp"
#include "support/sim/random.hpp"

namespace hlog::sim {

/// Who wrote something: a job, numbered as they start, and a rank in it.
struct Process {
    std::uint64_t job = 0;
    std::uint64_t rank = 0;
};

/// One file: what readers see now, and what a power loss may leave of it.
struct Inode {
    static constexpr std::size_t sector_bytes = 512;

    void write(Process by, std::uint64_t offset, std::span<const std::byte> bytes);
    void truncate(Process by, std::uint64_t size);

    /// Covers what this process wrote and what earlier jobs left, but not its fellow ranks.
    void sync(Process by);

    /// Each unsynced sector keeps any one of the contents it has had, and the file any length
    /// from the synced one up.
    void lose_power(Random& random);

    struct Unsynced {
        Process by;
        std::uint64_t sector = 0;
        Bytes before;  ///< Empty for zeros.
        std::uint64_t end = 0;
    };

    Image image;
    std::vector<Unsynced> unsynced;  ///< Oldest first.
    std::uint64_t synced_size = 0;
    std::set<const io::File*> lock_holders;
};

/// An open simulated file that never fails.
class DiskFile : public io::File {
public:
    DiskFile(std::shared_ptr<Inode> inode, Process process)
        : inode_(std::move(inode)), process_(process) {}
    ~DiskFile() override { inode_->lock_holders.erase(this); }

    [[nodiscard]] std::uint64_t size() const override;
    [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> out) const override;
    void write(std::uint64_t offset, std::span<const std::byte> bytes) override;
    void sync() override;
    void truncate(std::uint64_t size) override;
    void close() override;
    [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override;
    bool lock(bool first) override;
    [[nodiscard]] Liveness writer() const override;

private:
    std::shared_ptr<Inode> inode_;
    Process process_;
};

/// A directory in memory, with a cache that a power loss empties. For one thread.
class Disk {
public:
    [[nodiscard]] bool exists(const std::string& name) const { return names_.contains(name); }
    [[nodiscard]] std::vector<std::string> names() const;

    /// Raises `ErrorCode::not_found`, as do all that take the name of a file.
    [[nodiscard]] const std::shared_ptr<Inode>& inode(const std::string& name) const;

    /// A file's present bytes, to look at or to damage.
    [[nodiscard]] Image& image(const std::string& name) const { return inode(name)->image; }

    [[nodiscard]] Reader reader(const std::string& name, const ReadOptions& options = {}) const;

    /// Copies a file to the real file system.
    void save(const std::string& name, const std::filesystem::path& path) const {
        image(name).save(path);
    }

    /// Raises `ErrorCode::exists` if the name is taken.
    void create(const std::string& name, Image content = {});
    void rename(const std::string& from, const std::string& to);
    void remove(const std::string& name) { names_.erase(name); }
    void sync_names() { synced_names_ = names_; }

    /// Drops a random part of all that is not synced, names included. No job may be running.
    void lose_power(Random& random);

    /// A number above those of all earlier jobs.
    std::uint64_t start_job() { return ++jobs_; }

private:
    std::map<std::string, std::shared_ptr<Inode>> names_;
    std::map<std::string, std::shared_ptr<Inode>> synced_names_;
    std::uint64_t jobs_ = 0;
};

}  // namespace hlog::sim

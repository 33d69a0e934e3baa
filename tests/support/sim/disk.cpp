#include "support/sim/disk.hpp"

#include <algorithm>
#include <array>

#include "read/open/open.hpp"

namespace hlog::sim {
namespace {

using Sector = std::array<std::byte, Inode::sector_bytes>;

/// Stands for no sector, in a change of the length alone.
constexpr std::uint64_t no_sector = UINT64_MAX;

}  // namespace

void Inode::write(Process by, std::uint64_t offset, std::span<const std::byte> bytes) {
    const std::uint64_t end = offset + bytes.size();
    for (std::uint64_t at = offset; at < end; at += sector_bytes - at % sector_bytes) {
        const std::uint64_t sector = at / sector_bytes;
        Sector old{};
        image.read(sector * sector_bytes, old);
        unsynced.push_back(
            {by, sector, old == Sector{} ? Bytes() : Bytes(old.begin(), old.end()), end});
    }
    image.write(offset, bytes);
}

void Inode::truncate(Process by, std::uint64_t size) {
    image.truncate(size);
    synced_size = std::min(synced_size, size);
    unsynced.push_back({by, no_sector, {}, size});
}

void Inode::sync(Process by) {
    std::erase_if(unsynced, [&](const Unsynced& change) {
        const bool covered = change.by.job < by.job || change.by.rank == by.rank;
        if (covered) {
            synced_size = std::max(synced_size, std::min(change.end, image.size()));
        }
        return covered;
    });
}

void Inode::lose_power(Random& random) {
    // Chances are in sixteenths, from nothing lost to everything. Losses strike single sectors,
    // pages, or runs of pages.
    const std::uint64_t chance = std::array{0, 1, 4, 8, 16}[random.below(5)];
    const std::uint64_t together = std::array{1, 8, 32}[random.below(3)];
    const std::uint64_t size =
        random.one_in(2) ? image.size()
                         : random.between(std::min(synced_size, image.size()), image.size());
    bool lost = false;
    for (std::size_t left = unsynced.size(); left-- > 0;) {
        Unsynced& change = unsynced[left];
        if (left + 1 == unsynced.size() || left % together == together - 1) {
            lost = random.below(16) < chance;
        }
        if (lost && change.sector != no_sector) {
            change.before.resize(sector_bytes);
            image.write(change.sector * sector_bytes, change.before);
        }
    }
    image.truncate(size);
    unsynced.clear();
    synced_size = size;
}

std::uint64_t DiskFile::size() const {
    return inode_->image.size();
}

std::size_t DiskFile::read(std::uint64_t offset, std::span<std::byte> out) const {
    return inode_->image.read(offset, out);
}

void DiskFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
    inode_->write(process_, offset, bytes);
}

void DiskFile::sync() {
    inode_->sync(process_);
}

void DiskFile::truncate(std::uint64_t size) {
    inode_->truncate(process_, size);
}

void DiskFile::close() {
    inode_->lock_holders.erase(this);
}

std::uint64_t DiskFile::next_data(std::uint64_t offset) const {
    return inode_->image.next_data(offset);
}

bool DiskFile::lock(bool first) {
    if (first && writer() == Liveness::alive) {
        throw Error(ErrorCode::busy, "another job is writing it");
    }
    inode_->lock_holders.insert(this);
    return true;
}

Liveness DiskFile::writer() const {
    const auto& holders = inode_->lock_holders;
    return holders.size() > holders.count(this) ? Liveness::alive : Liveness::gone;
}

std::vector<std::string> Disk::names() const {
    std::vector<std::string> all;
    all.reserve(names_.size());
    for (const auto& entry : names_) {
        all.push_back(entry.first);
    }
    return all;
}

const std::shared_ptr<Inode>& Disk::inode(const std::string& name) const {
    const auto found = names_.find(name);
    if (found == names_.end()) {
        throw Error(ErrorCode::not_found, "no such simulated file");
    }
    return found->second;
}

Reader Disk::reader(const std::string& name, const ReadOptions& options) const {
    return read::open(std::make_shared<DiskFile>(inode(name), Process{}), name, options);
}

void Disk::create(const std::string& name, Image content) {
    if (exists(name)) {
        throw Error(ErrorCode::exists, "the simulated file exists");
    }
    const auto& created = names_[name] = std::make_shared<Inode>();
    created->synced_size = content.size();
    created->image = std::move(content);
}

void Disk::rename(const std::string& from, const std::string& to) {
    names_.insert_or_assign(to, inode(from));
    remove(from);
}

void Disk::lose_power(Random& random) {
    if (random.one_in(2)) {
        names_ = synced_names_;
    }
    sync_names();
    for (const auto& entry : names_) {
        entry.second->lose_power(random);
    }
}

}  // namespace hlog::sim

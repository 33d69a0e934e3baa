/// Raw files, through POSIX and stdio.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "method.hpp"

namespace bench {
namespace {

constexpr off_t preallocation_bytes = 32 << 20;

int open_file(const std::string& path, int flags) {
    return static_cast<int>(check_errno(::open(path.c_str(), flags, 0644), "open"));
}

void write_raw(const Job& job, bool tuned) {
    const int file = open_file(job.own_file(), O_WRONLY | O_CREAT | O_EXCL);
    off_t written = 0;
    off_t allocated = 0;
    write_blocks(job, [&](const Block& block) {
        const auto bytes = static_cast<off_t>(block.bytes.size());
        if (tuned && written + bytes > allocated) {
            ::fallocate(file, 0, allocated, preallocation_bytes);  // Advice, like the write-back.
            allocated += preallocation_bytes;
        }
        require(check_errno(::write(file, block.bytes.data(), bytes), "write") == bytes, "write");
        if (tuned && job.sync) {
            ::sync_file_range(file, written, bytes, SYNC_FILE_RANGE_WRITE);
        }
        written += bytes;
    });
    if (allocated > written) {
        check_errno(::ftruncate(file, written), "ftruncate");
    }
    check_errno(::close(file), "close");
    sync_if_wanted(job, job.own_file());
}

/// All that one file costs by itself: its writers take turns at the file system's lock.
void write_shared(const Job& job) {
    const int file = open_file(job.shared_file(), O_WRONLY | O_CREAT);
    const auto total = static_cast<off_t>(job.stream.records * job.ranks * job.record_bytes);
    off_t allocated = 0;
    write_blocks(job, [&](const Block& block) {
        const auto bytes = static_cast<off_t>(block.bytes.size());
        const auto offset = static_cast<off_t>(block.first * job.record_bytes);
        if (job.rank == 0 && offset + preallocation_bytes / 2 > allocated && allocated < total) {
            ::fallocate(file, 0, allocated, std::min(preallocation_bytes, total - allocated));
            allocated += preallocation_bytes;
        }
        require(check_errno(::pwrite(file, block.bytes.data(), bytes, offset), "pwrite") == bytes,
                "pwrite");
        if (job.sync) {
            ::sync_file_range(file, offset, bytes, SYNC_FILE_RANGE_WRITE);
        }
    });
    check_errno(::close(file), "close");
    sync_if_wanted(job, job.shared_file());
}

void write_stdio(const Job& job) {
    std::FILE* file = std::fopen(job.own_file().c_str(), "wbx");
    require(file != nullptr, "fopen");
    std::vector<char> buffer(job.block_bytes);
    require(std::setvbuf(file, buffer.data(), _IOFBF, buffer.size()) == 0, "setvbuf");
    if (job.real) {
        job.computing_seconds =
            job.stream_of(0).for_each_history([&](std::uint64_t, std::span<const Track> history) {
                std::fwrite(history.data(), sizeof(Track), history.size(), file);
            });
    } else {
        with_record_type(job.record_bytes, [&]<class R>(R /*sample*/) {
            job.stream_of(0).for_each_id([&](std::uint64_t id) {
                const R record = make_record<R>(id);
                std::fwrite(&record, sizeof(R), 1, file);
            });
        });
    }
    require(std::ferror(file) == 0 && std::fclose(file) == 0, "fwrite");
    sync_if_wanted(job, job.own_file());
}

void read_file(const Job& job, const Visit& visit, bool shared) {
    const int file = open_file(shared ? job.shared_file() : job.own_file(), O_RDONLY);
    off_t done = 0;
    read_blocks(job, visit, [&](const Block& block) {
        const auto bytes = static_cast<off_t>(block.bytes.size());
        const off_t offset = shared ? static_cast<off_t>(block.first * job.record_bytes) : done;
        require(check_errno(::pread(file, block.bytes.data(), bytes, offset), "pread") == bytes,
                "pread");
        done += bytes;
    });
    check_errno(::close(file), "close");
}

void read_raw(const Job& job, const Visit& visit) {
    read_file(job, visit, false);
}

void read_shared(const Job& job, const Visit& visit) {
    read_file(job, visit, true);
}

const Registration baseline("raw", {"a file per rank; `write`", 1 << 20,
                                    [](const Job& job) { write_raw(job, false); }, read_raw});

const Registration ceiling(
    "raw-tuned",
    {"a file per rank; `write`, `fallocate` 32 MiB ahead, and early write-back when syncing",
     1 << 20, [](const Job& job) { write_raw(job, true); }, read_raw});

const Registration shared("raw-shared",
                          {"one file; `pwrite` at known offsets, and otherwise as `raw-tuned`",
                           1 << 20, write_shared, read_shared});

const Registration stdio("raw-fwrite", {"a file per rank; `fwrite` per history, with `setvbuf`",
                                        1 << 20, write_stdio, read_raw});

}  // namespace
}  // namespace bench

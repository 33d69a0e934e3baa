#include "method.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <system_error>

namespace bench {

namespace {

constexpr std::size_t page_bytes = 4096;

/// Hands out one page-aligned buffer as a job's consecutive blocks.
class Blocks {
public:
    explicit Blocks(const Job& job)
        : job_(job),
          buffer_(static_cast<std::byte*>(
                      std::aligned_alloc(page_bytes, job.block_records() * job.record_bytes)),
                  &std::free) {
        require(buffer_ != nullptr, "aligned_alloc");
    }

    /// Has no records once the stream has ended.
    Block next() {
        const std::uint64_t records =
            std::min<std::uint64_t>(job_.block_records(), job_.stream.records - done_);
        const std::uint64_t first = done_ * job_.ranks + records * job_.rank;
        done_ += records;
        return {{buffer_.get(), records * job_.record_bytes}, records, first, done_ * job_.ranks};
    }

private:
    const Job& job_;
    std::unique_ptr<std::byte, decltype(&std::free)> buffer_;
    std::uint64_t done_ = 0;
};

void write_track_blocks(const Job& job, const BlockVisit& write) {
    Blocks blocks(job);
    Block block = blocks.next();
    std::span room = block.bytes;
    job.computing_seconds =
        job.stream_of(0).for_each_history([&](std::uint64_t, std::span<const Track> history) {
            for (std::span rest = std::as_bytes(history); !rest.empty();) {
                const std::size_t bytes = std::min(rest.size(), room.size());
                std::memcpy(room.data(), rest.data(), bytes);
                rest = rest.subspan(bytes);
                room = room.subspan(bytes);
                if (room.empty()) [[unlikely]] {
                    write(block);
                    block = blocks.next();
                    room = block.bytes;
                }
            }
        });
}

}  // namespace

Stream Job::stream_of(std::size_t thread) const {
    Stream own = stream;
    own.streams = ranks * threads;
    own.index = rank * threads + thread;
    return own;
}

std::size_t Job::block_records() const {
    const std::size_t unit = std::lcm(record_bytes, page_bytes);
    return std::max<std::size_t>(block_bytes / unit, 1) * unit / record_bytes;
}

std::map<std::string, Method>& methods() {
    static std::map<std::string, Method> all;
    return all;
}

Registration::Registration(const std::string& name, Method method) {
    methods().emplace(name, std::move(method));
}

void write_blocks(const Job& job, const BlockVisit& write) {
    if (job.real) {
        write_track_blocks(job, write);
        return;
    }
    with_record_type(job.record_bytes, [&]<class R>(R /*sample*/) {
        Blocks blocks(job);
        Block block = blocks.next();
        R* next = reinterpret_cast<R*>(block.bytes.data());
        R* end = next + block.records;
        job.stream_of(0).for_each_id([&](std::uint64_t id) {
            *next++ = make_record<R>(id);
            if (next == end) [[unlikely]] {
                write(block);
                block = blocks.next();
                next = reinterpret_cast<R*>(block.bytes.data());
                end = next + block.records;
            }
        });
    });
}

void read_blocks(const Job& job, const Visit& visit, const BlockVisit& read) {
    Blocks blocks(job);
    for (Block block = blocks.next(); block.records != 0; block = blocks.next()) {
        read(block);
        visit(block.bytes);
    }
}

void sync_if_wanted(const Job& job, const std::string& path) {
    if (job.sync) {
        const auto file = static_cast<int>(check_errno(::open(path.c_str(), O_RDONLY), "open"));
        check_errno(::fsync(file), "fsync");
        check_errno(::close(file), "close");
    }
}

void require(bool succeeded, const char* call) {
    if (!succeeded) {
        throw std::runtime_error(std::string(call) + " failed");
    }
}

std::int64_t check_errno(std::int64_t result, const char* call) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), call);
    }
    return result;
}

}  // namespace bench

#pragma once

/// The records that every writer is given, and the check of what it gives back.

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>

#include "tracks.hpp"

namespace bench {

template <std::size_t Bytes>
struct Record {
    std::uint64_t history;
    std::array<double, Bytes / 8 - 1> values;
};

inline constexpr std::array<std::size_t, 4> record_sizes{16, 64, 104, 1024};

/// Calls `visit` with a synthetic record of `bytes` bytes, which is one of `record_sizes`.
template <std::size_t I = 0, class Visit>
void with_record_type(std::size_t bytes, Visit&& visit) {
    if constexpr (I == record_sizes.size()) {
        throw std::invalid_argument("no record type has " + std::to_string(bytes) + " bytes");
    } else if (bytes == record_sizes[I]) {
        visit(Record<record_sizes[I]>{});
    } else {
        with_record_type<I + 1>(bytes, visit);
    }
}

inline constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

/// Values lie in [0, 0.5) and follow from the ID, so a reader can check each record alone.
template <class R>
[[gnu::always_inline]] inline R make_record(std::uint64_t id) {
    const double base = static_cast<double>(static_cast<std::int64_t>(id * golden >> 24)) * 0x1p-42;
    R record;
    record.history = id;
    for (int i = 0; i < static_cast<int>(record.values.size()); ++i) {
        record.values[i] = base + i * 0x1p-9;
    }
    return record;
}

/// One of the streams among which the IDs are dealt round-robin.
struct Stream {
    std::uint64_t index = 0;
    std::uint64_t streams = 1;
    std::uint64_t records = 0;
    /// A history has 2 to the power of this many records.
    unsigned history_shift = 0;
    /// IDs come in a scrambled order that spans the whole run.
    bool shuffled = false;
    /// One history in 4,096 takes from microseconds to milliseconds of computing.
    bool uneven = false;
    /// If positive, real histories take as long to compute as this many bytes a second do.
    double pace = 0;

    /// Calls `emit(id, records)` for each real history, going round the sample with new IDs. The
    /// last is cut short to make `records` in all. Returns the seconds spent on computing.
    template <class Emit>
    [[gnu::always_inline]] double for_each_history(Emit&& emit) const {
        const Stream self = *this;
        Tracks sample = sample_tracks();
        const std::size_t histories = sample.starts.size() - 1;
        std::size_t place = self.index * histories / self.streams;
        const auto make_history = [&](std::uint64_t id) {
            const std::span made(sample.records.data() + sample.starts[place],
                                 sample.starts[place + 1] - sample.starts[place]);
            place = place + 1 == histories ? 0 : place + 1;
            for (Track& record : made) {
                record.history = id;
            }
            return made;
        };
        double computing = 0;
        std::uint64_t id = self.index;
        // A history is made one turn early, so that no writer's copy waits for these stores.
        std::span<const Track> next = make_history(id);
        for (std::uint64_t left = self.records; left != 0;) {
            const std::uint64_t before = left;
            for (int turn = 0; turn < 256 && left != 0; ++turn, id += self.streams) {
                const std::span history = next.first(std::min<std::uint64_t>(next.size(), left));
                next = make_history(id + self.streams);
                emit(id, history);
                left -= history.size();
            }
            if (self.pace > 0) {
                computing += spin(static_cast<double>((before - left) * sizeof(Track)) / self.pace);
            }
        }
        return computing;
    }

    /// Calls `emit(id)` once for each synthetic record.
    template <class Emit>
    [[gnu::always_inline]] void for_each_id(Emit&& emit) const {
        const Stream self = *this;  // In registers, whatever `emit` may alias.
        const auto bits = static_cast<unsigned>(std::bit_width(records >> history_shift));
        const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
        for (std::uint64_t i = 0; i < self.records;) {
            if (self.uneven) {
                compute(i * self.streams + self.index);
            }
            for (const std::uint64_t end = std::min(i + 4096, self.records); i < end; ++i) {
                std::uint64_t place = i >> self.history_shift;
                if (self.shuffled) {  // Each step permutes the numbers up to `mask`.
                    place = place * golden & mask;
                    place = (place ^ place >> (bits / 2 + 1)) * golden & mask;
                }
                emit(place * self.streams + self.index);
            }
        }
    }

private:
    /// Keeps the core busy for at least `seconds`, and returns how long that was.
    [[gnu::noinline]] static double spin(double seconds) {
        const auto start = std::chrono::steady_clock::now();
        std::chrono::duration<double> passed{};
        while (passed.count() < seconds) {
            passed = std::chrono::steady_clock::now() - start;
        }
        return passed.count();
    }

    /// Each doubling of the cost is half as likely, over a range of 1 to 512.
    [[gnu::noinline]] static void compute(std::uint64_t id) {
        std::uint64_t hash = (id + 1) * golden;
        hash = (hash ^ hash >> 32) * golden;
        const std::uint64_t steps = std::uint64_t{20000} << std::countl_zero(hash | 1ULL << 54);
        for (volatile std::uint64_t step = 0; step < steps;) {
            step = step + 1;
        }
    }
};

/// Sums up a set of records, whatever their order. The sums of disjoint sets add up.
struct Tally {
    std::uint64_t records = 0;
    std::uint64_t id_hash = 0;
    /// Of real records, whose values do not follow from their ID.
    std::uint64_t value_hash = 0;
    /// Synthetic records whose values do not belong to their ID.
    std::uint64_t wrong = 0;

    bool operator==(const Tally&) const = default;

    void add_id(std::uint64_t id) {
        const std::uint64_t hash = (id + 1) * golden;
        id_hash += hash ^ hash >> 32;
        ++records;
    }

    void add_tracks(std::span<const Track> tracks) {
        for (const Track& record : tracks) {
            const std::uint64_t hash = hash_of(record) * golden;
            value_hash += hash ^ hash >> 32;
            add_id(record.history);
        }
    }

    template <class R>
    void add(std::span<const std::byte> bytes) {
        Tally sum = *this;
        for (std::size_t at = 0; at + sizeof(R) <= bytes.size(); at += sizeof(R)) {
            R found;
            std::memcpy(&found, &bytes[at], sizeof(R));
            const R expected = make_record<R>(found.history);
            std::uint64_t difference = 0;
            for (std::size_t i = 0; i < found.values.size(); ++i) {
                difference |= std::bit_cast<std::uint64_t>(found.values[i]) ^
                              std::bit_cast<std::uint64_t>(expected.values[i]);
            }
            sum.wrong += difference != 0 ? 1 : 0;
            sum.add_id(found.history);
        }
        sum.wrong += bytes.size() % sizeof(R) != 0 ? 1 : 0;
        *this = sum;
    }
};

}  // namespace bench

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <optional>

#include "fault/samples.hpp"
#include "support/forge.hpp"
#include "support/sim/random.hpp"

namespace hlog::test {
namespace {

/// Runs `check` on each byte of each sample if HLOG_EVERY_BYTE is set, else on a seeded share
/// that favours the bytes in use.
void for_bytes(const std::function<void(const Sample&, std::size_t)>& check) {
    const bool every = std::getenv("HLOG_EVERY_BYTE") != nullptr;
    sim::Random random(1);
    std::chrono::duration<double> slowest{};
    std::size_t cases = 0;
    for (const Sample& sample : samples()) {
        for (std::size_t at = 0; at < sample.bytes.size(); ++at) {
            if (every || at % page == 0 || random.one_in(at % page < 400 ? 12 : 200)) {
                INFO(sample.name, ", byte ", at);
                const auto start = std::chrono::steady_clock::now();
                check(sample, at);
                slowest =
                    std::max<decltype(slowest)>(slowest, std::chrono::steady_clock::now() - start);
                ++cases;
            }
        }
    }
    MESSAGE(cases, " cases; the slowest took ", slowest.count(), " s");
}

/// The finished histories in the blocks that have no byte from `first` to `last`.
std::uint64_t untouched_histories(const Bytes& log, std::size_t first, std::size_t last) {
    std::map<std::array<std::uint64_t, 3>, std::uint64_t> blocks;
    for (const Structure& frame : structures(log)) {
        if (frame.kind == Structure::block) {
            const auto field = [&](std::size_t at) { return load(log, frame.offset + at); };
            const auto block =
                blocks.try_emplace({field(Structure::run_at), field(Structure::writer_at),
                                    field(Structure::sequence_at)},
                                   field(Structure::summary_at + 16));
            if (frame.offset <= last && first < frame.end) {
                block.first->second = 0;
            }
        }
    }
    std::uint64_t total = 0;
    for (const auto& block : blocks) {
        total += block.second;
    }
    return total;
}

/// What a reader with the default options gives, unless it raises damage.
std::optional<Content> read_strictly(const Bytes& bytes) {
    try {
        return read_all(reader_of(bytes));
    } catch (const Error& error) {
        CHECK_MESSAGE(error.code() == ErrorCode::damaged, error.what());
        return std::nullopt;
    }
}

/// Skipping damage gives exactly the blocks outside it. Returns what `verify` says.
State check_salvage(const Sample& sample, const Bytes& bytes, std::size_t first, std::size_t last) {
    const Content found = read_all(reader_of(bytes, OnDamage::skip));
    const Verification verified = reader_of(bytes, OnDamage::skip).verify();
    CHECK(verified.counts.histories == found.finished());
    if (!sample.rolled_back) {
        CHECK(std::all_of(found.histories.begin(), found.histories.end(), [&](const auto& entry) {
            return sample.content.histories.at(entry.first) == entry.second;
        }));
        CHECK(found.finished() == untouched_histories(sample.bytes, first, last));
    }
    return verified.state;
}

TEST_CASE("the samples read back as they were written") {
    for (const Sample& sample : samples()) {
        INFO(sample.name);
        const Reader reader = reader_of(sample.bytes);
        CHECK(read_all(reader) == sample.content);
        CHECK(reader.verify().state == (sample.closed ? State::closed : State::unclosed));
        const std::vector<Structure> all = structures(sample.bytes);
        CHECK(std::any_of(all.begin(), all.end(), [&](const Structure& frame) {
            const std::size_t part_at = 104;
            return frame.kind == Structure::block && load(sample.bytes, frame.offset + part_at) > 0;
        }));
    }
}

TEST_CASE("a log cut at any byte gives the blocks before the cut, or a named error") {
    for_bytes([](const Sample& sample, std::size_t size) {
        const Bytes bytes(sample.bytes.begin(), sample.bytes.begin() + size);
        if (size < page) {
            CHECK_THROWS_AS(reader_of(bytes, OnDamage::skip), Error);
            return;
        }
        const State state = check_salvage(sample, bytes, size, SIZE_MAX);
        const std::optional<Content> strict = read_strictly(bytes);
        if (sample.closed) {
            CHECK(state == State::damaged);
            CHECK((!strict || *strict == sample.content));
        } else {
            CHECK(state != State::closed);
        }
    });
}

TEST_CASE("any flipped byte costs at most its own block, and never goes into a result") {
    for_bytes([](const Sample& sample, std::size_t at) {
        Bytes bytes = sample.bytes;
        bytes[at] ^= at % 3 == 0 ? std::byte{0xFF} : std::byte{1} << (at / 3 % 8);
        const State state = check_salvage(sample, bytes, at, at);
        const std::optional<Content> strict = read_strictly(bytes);
        CHECK((!strict || *strict == sample.content));
        for (const Structure& structure : structures(sample.bytes)) {
            if (structure.offset <= at && at < structure.end &&
                structure.kind != Structure::marker && !sample.rolled_back) {
                CHECK(state == State::damaged);
            }
        }
    });
}

}  // namespace
}  // namespace hlog::test

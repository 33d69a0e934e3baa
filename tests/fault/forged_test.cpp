// Logs whose checksums hold but whose content no writer of this version would give.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "fault/samples.hpp"
#include "support/errors.hpp"
#include "support/forge.hpp"
#include "support/sim/heap.hpp"

namespace hlog::test {
namespace {

/// Calls `change` with the offset of each structure of one kind.
Bytes forged(Bytes log, Structure::Kind kind,
             const std::function<void(Bytes&, std::size_t)>& change) {
    unseal(log);
    for (const Structure& structure : structures(log)) {
        if (structure.kind == kind) {
            change(log, structure.offset);
        }
    }
    seal(log);
    return log;
}

void check_unsupported(const Bytes& log, const std::string& text) {
    for (const OnDamage on_damage : {OnDamage::raise, OnDamage::skip}) {
        check_error(ErrorCode::unsupported, text, [&] { read_all(reader_of(log, on_damage)); });
    }
}

TEST_CASE("forging nothing changes nothing") {
    for (const Sample& sample : samples()) {
        CHECK(forged(sample.bytes, Structure::other, {}) == sample.bytes);
    }
}

TEST_CASE("a newer version or checksum algorithm is refused by its number") {
    const auto with = [](std::size_t at) {
        return forged(samples()[0].bytes, Structure::header,
                      [=](Bytes& log, std::size_t header) { log[header + at] = std::byte{77}; });
    };
    check_unsupported(with(24), "version 77");
    check_unsupported(with(28), "algorithm 77");
}

TEST_CASE("an unknown required feature is refused by its name") {
    const std::string feature = "zstd-blocks";
    check_unsupported(forged(samples()[0].bytes, Structure::header,
                             [&](Bytes& log, std::size_t header) {
                                 std::byte* const list = &log[header + 64];
                                 std::memmove(list + 8 + feature.size(), list, page / 2);
                                 store(log, header + 56, 1);
                                 store(log, header + 64, feature.size());
                                 std::memcpy(list + 8, feature.data(), feature.size());
                             }),
                      feature);
}

TEST_CASE("a block with an unknown codec is refused") {
    for (const Sample& sample : samples()) {
        check_unsupported(
            forged(sample.bytes, Structure::block,
                   [](Bytes& log, std::size_t frame) { log[frame + 132] = std::byte{77}; }),
            "codec");
    }
}

TEST_CASE("a frame of an unknown kind is skipped unless it says that it is required") {
    const Sample unclosed = samples()[1];
    const auto with_flags = [&](std::byte flags) {
        return forged(unclosed.bytes, Structure::marker, [=](Bytes& log, std::size_t frame) {
            log[frame + 20] = std::byte{77};
            log[frame + 22] = flags;
        });
    };
    CHECK(read_all(reader_of(with_flags(std::byte{0}))) == unclosed.content);
    check_unsupported(with_flags(std::byte{1}), "77");
}

TEST_CASE("a huge number in any field, under valid checksums, costs no memory") {
    for (const Sample& sample : samples()) {
        const std::vector<Structure> all = structures(sample.bytes);
        for (const Structure::Kind kind :
             {Structure::header, Structure::slot, Structure::block, Structure::index,
              Structure::marker, Structure::run_start, Structure::footer}) {
            // The strings of a header put its numbers at any alignment.
            const std::size_t step = kind == Structure::header && sample.name == "closed" ? 1 : 8;
            for (std::size_t at = 16; at < 400; at += step) {
                for (const std::uint64_t huge : {std::uint64_t{1} << 30, UINT64_MAX / 2}) {
                    const Bytes log = forged(
                        sample.bytes, kind,
                        [&](Bytes& bytes, std::size_t start) { store(bytes, start + at, huge); });
                    sim::heap::reset();
                    try {
                        const Reader reader = reader_of(log, OnDamage::skip);
                        for (Scan scan = reader.scan(); scan.next() != nullptr;) {
                        }
                        (void)reader.verify();
                    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal will do.
                    }
                    INFO(sample.name, ": ", huge, " at byte ", at, " of kind ", int{kind});
                    CHECK(sim::heap::peak() < std::size_t{32} << 20);
                }
            }
        }
    }
}

}  // namespace
}  // namespace hlog::test

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>

#include <hlog/writer.hpp>

#include "codec/chunks.hpp"
#include "codec/payload.hpp"
#include "support/errors.hpp"
#include "support/patterns.hpp"
#include "support/records.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

constexpr std::array both_compressions{Compression::fast, Compression::small};

Bytes decoded(const codec::Payload& stored, std::size_t rows, const Layout& layout,
              codec::WantedBytes wanted = {}) {
    if (stored.codec == format::Codec::raw) {
        return {stored.bytes.begin(), stored.bytes.end()};
    }
    Bytes raw(codec::decoded_bytes(stored.bytes, rows, layout));
    codec::decode_payload(stored, rows, layout, wanted, raw);
    return raw;
}

TEST_CASE("any records of any types come back bit for bit from either compression") {
    std::set<format::Codec> codecs;
    std::set<std::byte> first_encodings;
    for (std::uint64_t seed = 1; seed <= 150; ++seed) {
        sim::Random random(seed);
        const Layout layout(random_schema(random), true);
        codec::PayloadEncoder encoder(layout, both_compressions[seed % 2]);
        for (int block = 0; block < 3; ++block) {  // The encoder learns from one for the next.
            const std::size_t rows = random.below(random.one_in(2) ? 70 : 1200);
            Bytes raw = patterned_records(random, layout, rows);
            raw.resize(raw.size() + random.below(3) * random.below(100), std::byte{1});
            const Bytes original = raw;
            const codec::Payload stored = encoder.encode(raw, rows);
            INFO("seed ", seed, ", block ", block);
            REQUIRE(stored.bytes.size() <= original.size());
            REQUIRE((decoded(stored, rows, layout) == original));
            codecs.insert(stored.codec);
            if (stored.codec == format::Codec::columns) {
                first_encodings.insert(stored.bytes[8 + 4 * codec::chunk_places(layout).size()]);
            }
        }
    }
    CHECK(codecs.size() == 3);
    CHECK(first_encodings.size() == 5);
}

TEST_CASE("a changed byte in a compressed payload decodes or is called damage") {
    std::size_t refused = 0;
    for (std::uint64_t seed = 1; seed <= 30; ++seed) {
        sim::Random random(seed);
        const Layout layout(random_schema(random), true);
        codec::PayloadEncoder encoder(layout, Compression::fast);
        Bytes raw = patterned_records(random, layout, 150);
        const codec::Payload stored = encoder.encode(raw, 150);
        for (int change = 0; change < 200; ++change) {
            Bytes bytes(stored.bytes.begin(), stored.bytes.end());
            bytes[random.below(std::min<std::size_t>(bytes.size(), 8 << change % 16))] ^=
                std::byte{1} << random.below(8);
            bytes.resize(random.one_in(10) ? random.below(bytes.size()) : bytes.size());
            try {
                CHECK(decoded({stored.codec, bytes}, 150, layout).size() < 32 << 20);
            } catch (const Error& error) {
                CHECK(error.code() == ErrorCode::damaged);
                ++refused;
            }
        }
    }
    CHECK(refused > 1000);
}

TEST_CASE("a column that is not wanted is not decoded") {
    const Layout layout(schema_of<Hit>(), true);
    Bytes raw(1000 * layout.record_bytes);
    Converter(schema_of<Hit>(), layout.schema)(hits_of(7, 1000).data(), raw.data(), 1000);
    codec::PayloadEncoder encoder(layout, Compression::fast);
    const codec::Payload stored = encoder.encode(raw, 1000);
    REQUIRE(stored.codec == format::Codec::columns);
    stored.bytes[8 + 4 * 6] = std::byte{99};  // The key's encoding.
    check_error(ErrorCode::damaged, "encoding", [&] { decoded(stored, 1000, layout); });

    std::vector<std::uint8_t> wanted(layout.record_bytes);
    const std::size_t energy = layout.schema.column("energy").offset;
    wanted[energy] = 1;
    const Bytes some = decoded(stored, 1000, layout, wanted);
    for (std::size_t at = 0; at < raw.size(); ++at) {
        REQUIRE(some[at] == (at % layout.record_bytes - energy < 8 ? raw[at] : std::byte{0}));
    }
}

TEST_CASE("a long history of equal records is padded to the size that a reader accepts") {
    const TempDir directory;
    const Schema schema({{.name = "x", .type = Type::uint64}});
    const std::vector<std::uint64_t> records(3 << 20, 42);
    RawWriter log(directory / "log", schema,
                  {.sync_on_close = false, .compression = Compression::fast});
    log.append(0, records.data(), records.size());
    log.append(records.data());
    log.close();
    const Reader reader(directory / "log");
    CHECK(reader.count({.where = "x == 42"}).records == records.size() + 1);
    CHECK(std::filesystem::file_size(directory / "log") < 200 << 10);
}

void write_hits(const std::filesystem::path& path, std::uint64_t first, Options options) {
    options.sync_on_close = false;
    Writer<Hit> log(path, options);
    for (std::uint64_t id = first; id < first + 1000; ++id) {
        log.append(id, hits_of(id, id % 7));
    }
    log.close();
}

TEST_CASE("a resume keeps the log's compression, and cannot give it one") {
    const TempDir directory;
    write_hits(directory / "plain", 0, {});
    check_error(ErrorCode::mismatch, "created without compression", [&] {
        write_hits(directory / "plain", 1000,
                   {.mode = Mode::resume, .compression = Compression::fast});
    });
    write_hits(directory / "plain", 1000, {.mode = Mode::resume});
    write_hits(directory / "small", 0, {.compression = Compression::small});
    write_hits(directory / "small", 1000, {.mode = Mode::resume});
    const Reader reader(directory / "small");
    CHECK(reader.compression() == Compression::small);
    CHECK(reader.digest() == Reader(directory / "plain").digest());
    reader.blocks([&](const BlockInfo& block) {
        CHECK(block.bytes < block.records * reader.schema().record_bytes() / 4);
    });
}

TEST_CASE("the sizes of columns add up to the blocks, and name a long array once") {
    const TempDir directory;
    sim::Random random(1);
    const Layout layout(Schema({{.name = "noise", .type = Type::uint32, .shape = {2}},
                                {.name = "zeros", .type = Type::float64, .shape = {5, 4}},
                                {.name = "name", .type = Type::text, .size = 8}}));
    Bytes records(1000 * layout.record_bytes);
    for (std::size_t at = 0; at < records.size(); at += layout.record_bytes) {
        const std::uint64_t noise = random.next();
        std::memcpy(&records[at], &noise, sizeof noise);
    }
    RawWriter log(directory / "log", layout.schema, {.compression = Compression::fast});
    log.append_each(records.data(), 1000);
    log.close();
    const Reader reader(directory / "log");
    const std::vector<ColumnSize> sizes = reader.column_sizes();
    REQUIRE(sizes.size() == 4);
    CHECK(sizes[1].name == "noise[1]");
    CHECK(sizes[1].stored_bytes == 1 + 4 + 4000);
    CHECK(sizes[2].name == "zeros");
    CHECK(sizes[2].raw_bytes == 160000);
    CHECK(sizes[3].name == "name");
    std::uint64_t payload = 8 + 4 * sizes.size() + 4;
    for (const ColumnSize& size : sizes) {
        payload += size.stored_bytes;
    }
    reader.blocks([&](const BlockInfo& block) { CHECK(block.bytes == payload); });
}

}  // namespace
}  // namespace hlog::test

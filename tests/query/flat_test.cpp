#include <doctest/doctest.h>

#include <algorithm>

#include <hlog/flat.hpp>
#include <hlog/writer.hpp>

#include "query/damage.hpp"
#include "query/model.hpp"
#include "support/errors.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

/// The model's flat stream of `field`.
Bytes stream_of(const std::vector<Row>& rows, const std::string& field) {
    if (field.empty()) {
        return packed(rows);
    }
    Bytes bytes;
    for (const Row& row : rows) {
        const auto part = field == "x"   ? std::as_bytes(std::span(&row.x, 1))
                          : field == "u" ? std::as_bytes(std::span(row.u.data(), 3))
                                         : std::as_bytes(std::span(&row.u[2], 1));
        bytes.insert(bytes.end(), part.begin(), part.end());
    }
    return bytes;
}

/// Joins the pieces of all readers, and checks their sizes and numbers on the way.
Bytes join_pieces(const FlatView& view, std::size_t piece_bytes, std::uint64_t readers) {
    Bytes joined;
    std::vector<std::uint64_t> counts(readers);
    for (std::uint64_t index = 0; index < readers; ++index) {
        Pieces pieces = view.pieces(piece_bytes, {index, readers});
        while (const Piece* piece = pieces.next()) {
            REQUIRE(piece->index * piece_bytes == joined.size());
            REQUIRE(piece->position * view.element_bytes() == joined.size());
            REQUIRE(piece->data.size() ==
                    std::min(piece_bytes, view.size() * view.element_bytes() - joined.size()));
            joined.insert(joined.end(), piece->data.begin(), piece->data.end());
            ++counts[index];
        }
    }
    CHECK(std::ranges::max(counts) - std::ranges::min(counts) <= 1);
    return joined;
}

TEST_CASE("the pieces of several readers have the exact size, and join up to the stream") {
    for_each_model(20, {}, [](const Model& model, sim::Random& random) {
        for (const std::string field : {"", "x", "u", "u[2]"}) {
            const Order order = random.one_in(2) ? Order::stored : Order::key;
            const Bytes expected = stream_of(rows_of(model.answer({.order = order})), field);
            const FlatView view(model.reader(), {.field = field, .order = order});
            const std::size_t element = view.element_bytes();
            INFO("field '", field, "'");
            REQUIRE(view.size() * element == expected.size());
            const std::size_t piece_bytes =
                element * random.between(1, random.one_in(2) ? 9 : 9000);
            REQUIRE(join_pieces(view, piece_bytes, random.between(1, 5)) == expected);

            const std::uint64_t position = random.below(view.size() + 1);
            Bytes window(random.below(3000));
            const std::uint64_t count = view.read(position, window);
            REQUIRE(count == std::min(window.size() / element, view.size() - position));
            REQUIRE(std::equal(window.begin(), window.begin() + count * element,
                               expected.begin() + position * element));
        }
    });
}

TEST_CASE("a history's position leads to its elements") {
    for_each_model(5, {.repeats = false}, [](const Model& model, sim::Random& random) {
        const FlatView view(model.reader(), {.field = "u"});
        CHECK(view.element_type() == Type::int16);
        const Histories all = with_records(model.answer({}));
        const History& history = all[random.below(all.size())];
        const std::vector<Range> found = view.locate(history.batch, *history.id);
        REQUIRE(found.size() == 1);
        Bytes elements((found[0].last - found[0].first + 1) * view.element_bytes());
        CHECK(view.read(found[0].first, elements) == 3 * history.serials.size());
        CHECK(elements == stream_of(rows_of({history}), "u"));
    });
}

TEST_CASE("an empty log has no pieces, and wrong requests are refused") {
    const TempDir dir;
    Writer<Row>(dir / "log").close();
    const Reader reader(dir / "log");
    const FlatView view(reader, {.field = "x"});
    Bytes out(8);
    CHECK(view.pieces(4).next() == nullptr);
    CHECK(view.read(UINT64_MAX, out) == 0);
    check_error(ErrorCode::invalid_argument, "whole elements", [&] { (void)view.pieces(6); });
    check_error(ErrorCode::invalid_argument, "whole elements", [&] { (void)view.pieces(0); });
    check_error(ErrorCode::invalid_argument, "share 3 of 3", [&] { (void)view.pieces(4, {3, 3}); });
    check_error(ErrorCode::invalid_argument, "'serial'",
                [&] { FlatView(reader, {.field = "seria"}); });
}

TEST_CASE("a flat view never shifts positions to close up a lost block") {
    const TempDir dir;
    write_blocks(dir / "log", 0, 3);
    damage_block(dir / "log", 1);
    const FlatView view(Reader(dir / "log", {.on_damage = OnDamage::skip}));
    Bytes out(view.size() / 2);
    check_error(ErrorCode::damaged, "salvaged", [&] { (void)view.read(0, out); });
}

TEST_CASE("chosen fields go into the caller's arrays, widened, until one is full") {
    for_each_model(8, {}, [](const Model& model, sim::Random& random) {
        const Query query = model.random_query(random);
        std::vector<Row> rows = rows_of(model.answer(query));
        const std::size_t room = random.one_in(2) ? rows.size() + 5 : rows.size() / 2;
        std::vector<std::uint64_t> ids(room + 1);
        std::vector<double> u(3 * room + 2);
        std::vector<std::int16_t> last(room + 9);
        rows.resize(std::min(room, rows.size()));
        REQUIRE(read_arrays(model.reader(), {{"id", ids}, {"u", u}, {"u[2]", last}}, query) ==
                rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            REQUIRE((ids[i] == rows[i].id && last[i] == rows[i].u[2] &&
                     std::equal(rows[i].u.begin(), rows[i].u.end(), &u[3 * i])));
        }
        CHECK(u[3 * rows.size()] == 0);
        check_error(ErrorCode::mismatch, "'x'", [&] {
            read_arrays(model.reader(), {{"x", last}});
        });
    });
}

TEST_CASE("a structure of mixed types fills an array of a wider one, but has no flat view") {
    const TempDir dir;
    const Schema schema({{.name = "r",
                          .type = Type::structure,
                          .fields = {{.name = "a", .type = Type::uint8},
                                     {.name = "b", .type = Type::int8, .shape = {2}}}}});
    const std::array<std::int8_t, 6> records{-1, -1, 2, 3, 4, -5};
    RawWriter log(dir / "log", schema);
    log.append_each(records.data(), 2);
    log.close();
    const Reader reader(dir / "log");
    std::vector<int> wide(6);
    CHECK(read_arrays(reader, {{"r", wide}}) == 2);
    CHECK(wide == std::vector<int>{255, -1, 2, 3, 4, -5});
    check_error(ErrorCode::invalid_argument, "differ in type",
                [&] { FlatView(reader, {.field = "r"}); });
}

}  // namespace
}  // namespace hlog::test

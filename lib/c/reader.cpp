#include "c/reader.hpp"

#include <optional>
#include <vector>

#include "c/call.hpp"
#include "c/open.hpp"
#include "c/record_stream.hpp"
#include "c/schema.hpp"
#include "model/tables.hpp"

struct hlog_walk {
    /// One table of the caller's layout.
    struct Table {
        std::size_t place;  ///< Among the reader's.
        hlog::Converter convert;
        std::size_t stored_bytes;
        std::size_t record_bytes;
        hlog::Bytes records{};
    };

    hlog::HistoryWalk histories;
    std::vector<Table> tables{};
    std::vector<hlog_rows> rows{};
    hlog_whole_history current{};
};

struct hlog_scan {
    hlog::c::RecordStream stream;
    hlog::Bytes history{};
};

namespace hlog::c {

namespace {

static_assert(HLOG_SKIP == static_cast<int>(OnDamage::skip));
static_assert(HLOG_ORDER_KEY == static_cast<int>(Order::key));
static_assert(HLOG_STATE_DAMAGED == static_cast<int>(State::damaged));

struct Tabulate {
    hlog_attribute operator()(const std::int64_t& value) const {
        return {name, HLOG_INT64, &value, sizeof(value)};
    }
    hlog_attribute operator()(const std::uint64_t& value) const {
        return {name, HLOG_UINT64, &value, sizeof(value)};
    }
    hlog_attribute operator()(const double& value) const {
        return {name, HLOG_FLOAT64, &value, sizeof(value)};
    }
    hlog_attribute operator()(const std::string& value) const {
        return {name, HLOG_TEXT, value.c_str(), value.size()};
    }
    hlog_attribute operator()(const Bytes& value) const {
        return {name, HLOG_UINT8, value.data(), value.size()};
    }
    hlog_attribute operator()(const std::vector<std::int64_t>& numbers) const {
        return {name, HLOG_INT64_ARRAY, numbers.data(), numbers.size()};
    }
    hlog_attribute operator()(const std::vector<std::uint64_t>& numbers) const {
        return {name, HLOG_UINT64_ARRAY, numbers.data(), numbers.size()};
    }
    hlog_attribute operator()(const std::vector<double>& numbers) const {
        return {name, HLOG_FLOAT64_ARRAY, numbers.data(), numbers.size()};
    }

    const char* name;
};

std::optional<Range> range_of(const hlog_range& given) {
    if (given.first == 0 && given.last == HLOG_NONE) {
        return std::nullopt;
    }
    return Range{given.first, given.last};
}

Query query_of(const hlog_query* passed) {
    if (passed == nullptr) {
        return {};
    }
    constexpr std::size_t first_size = offsetof(hlog_query, memory_bytes) + sizeof(size_t);
    const hlog_query given = with_defaults(*passed, HLOG_QUERY_INIT, first_size, "query");
    Query query{
        .history = range_of(given.history),
        .batch = range_of(given.batch),
        .rank = range_of(given.rank),
        .share = {given.share.index, given.share.count},
        .where = given.where == nullptr ? "" : given.where,
        .order = enumerator(given.order, Order::key, "order"),
        .skip = given.skip,
    };
    if (given.limit != HLOG_NONE) {
        query.limit = given.limit;
    }
    if (given.memory_bytes != 0) {
        query.memory_bytes = given.memory_bytes;
    }
    return query;
}

}  // namespace

hlog_status open_reader(const char* path, const hlog_read_options* options, hlog_reader** reader,
                        const OnAllRanks& on_all_ranks,
                        const std::function<Reader(const ReadOptions&)>& open) {
    return call([&] {
        if (reader != nullptr) {
            *reader = nullptr;
        }
        ReadOptions chosen;
        on_all_ranks([&] {
            required(reader, "reader");
            required(path, "path");
            if (options != nullptr) {
                constexpr std::size_t first_size =
                    offsetof(hlog_read_options, on_damage) + sizeof(hlog_on_damage);
                const hlog_read_options given =
                    with_defaults(*options, HLOG_READ_OPTIONS_INIT, first_size, "options");
                chosen.on_damage = enumerator(given.on_damage, OnDamage::skip, "on_damage");
                chosen.checksums = given.checksums;
            }
        });
        *reader = new hlog_reader(open(chosen));
    });
}

}  // namespace hlog::c

using namespace hlog::c;

hlog_reader::hlog_reader(hlog::Reader opened) : reader(std::move(opened)) {
    for (const auto& [name, value] : attributes) {
        const Tabulate tabulate{name.c_str()};
        auto numbers = hlog::array_in(value);
        attribute_table.push_back(
            numbers ? std::visit(tabulate, arrays.emplace_back(std::move(*numbers)))
                    : std::visit(tabulate, value));
    }
    for (const hlog::TableSchema& table : tables) {
        table_list.push_back({table.name.c_str(), &table_schemas.emplace_back(table.schema)});
    }
}

hlog_status hlog_reader_open(const char* path, const hlog_read_options* options,
                             hlog_reader** reader) {
    return open_reader(
        path, options, reader, [](const auto& check) { check(); },
        [path](const auto& chosen) { return hlog::Reader(path, chosen); });
}

hlog_status hlog_reader_schema(const hlog_reader* reader, const hlog_schema** schema) {
    return call([&] { *required(schema, "schema") = &required(reader, "reader")->schema; });
}

hlog_status hlog_reader_tables(const hlog_reader* reader, const hlog_table** tables,
                               size_t* count) {
    return call([&] {
        *required(tables, "tables") = required(reader, "reader")->table_list.data();
        *required(count, "count") = reader->table_list.size();
    });
}

hlog_status hlog_reader_table(const hlog_reader* reader, const char* name, hlog_reader** table) {
    return call([&] {
        hlog_reader*& made = cleared(table, "table");
        made = new hlog_reader(required(reader, "reader")->reader.table(required(name, "name")));
    });
}

hlog_status hlog_reader_attributes(const hlog_reader* reader, const hlog_attribute** attributes,
                                   size_t* count) {
    return call([&] {
        const auto& table = required(reader, "reader")->attribute_table;
        *required(attributes, "attributes") = table.data();
        *required(count, "count") = table.size();
    });
}

hlog_status hlog_reader_state(const hlog_reader* reader, hlog_state* state) {
    return call([&] {
        *required(state, "state") =
            static_cast<hlog_state>(required(reader, "reader")->reader.state());
    });
}

hlog_status hlog_reader_count(const hlog_reader* reader, const hlog_query* query,
                              hlog_counts* counts) {
    return call([&] {
        required(counts, "counts");
        *counts = counts_in_c(required(reader, "reader")->reader.count(query_of(query)));
    });
}

hlog_status hlog_reader_digest(const hlog_reader* reader, const hlog_query* query,
                               char digest[33]) {
    return call([&] {
        required(digest, "digest");
        digest[required(reader, "reader")->reader.digest(query_of(query)).copy(digest, 32)] = '\0';
    });
}

void hlog_reader_free(hlog_reader* reader) {
    delete reader;
}

hlog_status hlog_reader_scan(const hlog_reader* reader, const hlog_schema* layout,
                             const hlog_query* query, hlog_scan** scan) {
    return call([&] {
        hlog_scan*& made = cleared(scan, "scan");
        const hlog::Reader& log = required(reader, "reader")->reader;
        made = new hlog_scan{
            RecordStream(log, layout == nullptr ? log.schema() : layout->schema, query_of(query))};
    });
}

hlog_status hlog_scan_read(hlog_scan* scan, void* records, size_t capacity, size_t* count) {
    return call([&] {
        *required(count, "count") = 0;
        std::byte* const out = array(static_cast<std::byte*>(records), capacity, "records").data();
        required(scan, "scan")->stream.read(out, capacity, *count);
    });
}

hlog_status hlog_scan_history(hlog_scan* scan, const void** records, size_t* count,
                              uint64_t* batch) {
    return call([&] {
        required(records, "records");
        *required(count, "count") = 0;
        RecordStream& stream = required(scan, "scan")->stream;
        const std::size_t length = stream.rest_of_history();
        scan->history.resize(length * stream.record_bytes());
        stream.read(scan->history.data(), length, *count);
        *records = scan->history.data();
        if (batch != nullptr) {
            *batch = stream.batch();
        }
    });
}

void hlog_scan_free(hlog_scan* scan) {
    delete scan;
}

hlog_status hlog_reader_walk(const hlog_reader* reader, const hlog_schema* layout,
                             const hlog_query* query, hlog_walk** walk) {
    return call([&] {
        hlog_walk*& found = cleared(walk, "walk");
        const hlog::TableSchemas& stored = required(reader, "reader")->tables;
        hlog::TableSchemas wanted = layout == nullptr ? stored : layout->tables;
        if (wanted.empty()) {
            wanted.push_back({stored[0].name, layout->schema});
        }
        auto made =
            std::make_unique<hlog_walk>(hlog_walk{reader->reader.histories(query_of(query))});
        hlog::with_context(reader->reader.path(), [&] {
            for (const hlog::TableSchema& table : wanted) {
                const std::size_t place = hlog::find_table(stored, table.name);
                const hlog::Schema& from = stored[place].schema;
                made->tables.push_back({place, hlog::Converter(from, table.schema),
                                        from.record_bytes(), table.schema.record_bytes()});
            }
        });
        found = made.release();
    });
}

hlog_status hlog_walk_next(hlog_walk* walk, const hlog_whole_history** history) {
    return call([&] {
        const hlog_whole_history*& found = cleared(history, "history");
        const hlog::WholeHistory* const next = required(walk, "walk")->histories.next();
        if (next == nullptr) {
            return;
        }
        walk->rows.clear();
        for (hlog_walk::Table& table : walk->tables) {
            const std::span stored = next->rows[table.place];
            const std::size_t count = stored.size() / table.stored_bytes;
            table.records.resize(count * table.record_bytes);
            if (count != 0) {
                table.convert(stored.data(), table.records.data(), count);
            }
            walk->rows.push_back({table.records.data(), count});
        }
        walk->current = {next->batch, next->id.value_or(HLOG_NONE), next->id.has_value(),
                         walk->rows.data()};
        found = &walk->current;
    });
}

void hlog_walk_free(hlog_walk* walk) {
    delete walk;
}

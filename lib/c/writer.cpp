#include <memory>
#include <vector>

#include <hlog/limits.hpp>
#include <hlog/writer.hpp>

#include "c/call.hpp"
#include "c/open.hpp"
#include "c/schema.hpp"
#include "model/tables.hpp"
#include "write/stream.hpp"

/// Either a log, which owns `log` and `appenders`, or one of those appenders.
struct hlog_writer {
    hlog::RawAppender appender;
    hlog_writer* owner = nullptr;
    std::unique_ptr<hlog::RawWriter> log{};
    std::vector<hlog_writer> appenders{};
    std::vector<hlog::TableRows> rows{};  ///< For `hlog_append_tables`.
};

struct hlog_history {
    hlog::RawOpenHistory open;
};

namespace hlog::c {

namespace {

static_assert(HLOG_CREATE_OR_RESUME == static_cast<int>(Mode::create_or_resume));
static_assert(HLOG_SHARED_POINTER == static_cast<int>(AllocatorKind::shared_pointer));
static_assert(HLOG_SMALL == static_cast<int>(Compression::small));
static_assert(HLOG_DIRECT == static_cast<int>(Io::direct));

template <class Number>
Number number_of(const hlog_attribute& given) {
    Number number{};
    std::memcpy(&number, required(given.value, "value"), sizeof(number));
    return number;
}

template <class Number>
Attribute numbers_of(const hlog_attribute& given) {
    const std::span bytes =
        array(static_cast<const std::byte*>(given.value), given.size * sizeof(Number), "value");
    std::vector<Number> numbers(given.size);
    std::copy(bytes.begin(), bytes.end(), std::as_writable_bytes(std::span(numbers)).begin());
    return array_attribute(std::move(numbers));
}

Attribute value_of(const hlog_attribute& given) {
    if (given.size > limits::attribute_bytes) {
        raise(ErrorCode::limit, "attribute '", given.name, "' is over 16 MiB");
    }
    switch (enumerator(given.type, HLOG_FLOAT64_ARRAY, "type")) {
        case HLOG_INT64:
            return number_of<std::int64_t>(given);
        case HLOG_UINT64:
            return number_of<std::uint64_t>(given);
        case HLOG_FLOAT64:
            return number_of<double>(given);
        case HLOG_INT64_ARRAY:
            return numbers_of<std::int64_t>(given);
        case HLOG_UINT64_ARRAY:
            return numbers_of<std::uint64_t>(given);
        case HLOG_FLOAT64_ARRAY:
            return numbers_of<double>(given);
        case HLOG_TEXT: {
            const auto* text = static_cast<const char*>(required(given.value, "value"));
            return given.size == 0 ? std::string(text) : std::string(text, given.size);
        }
        case HLOG_UINT8: {
            const auto bytes =
                array(static_cast<const std::byte*>(given.value), given.size, "value");
            return Bytes(bytes.begin(), bytes.end());
        }
        default:
            refuse(given.name,
                   "is not of type int64, uint64, float64, text or uint8, nor an array");
    }
}

Attributes attributes_of(const hlog_attribute* given, std::size_t count) {
    Attributes attributes;
    for (const hlog_attribute& attribute : array(given, count, "attributes")) {
        required(attribute.name, "name");
        attributes[attribute.name] = value_of(attribute);
    }
    return attributes;
}

Options options_of(const hlog_options& passed) {
    constexpr std::size_t first_size = offsetof(hlog_options, hint_count) + sizeof(size_t);
    const hlog_options given = with_defaults(passed, HLOG_OPTIONS_INIT, first_size, "options");
    Options options{
        .mode = enumerator(given.mode, Mode::create_or_resume, "mode"),
        .attributes = attributes_of(given.attributes, given.attribute_count),
        .allocator = enumerator(given.allocator, AllocatorKind::shared_pointer, "allocator"),
        .block_bytes = given.block_bytes,
        .extent_bytes = given.extent_bytes,
        .threads = given.threads,
        .flush_interval = given.flush_interval,
        .sync_on_close = given.sync_on_close,
        .histories_known = given.histories_known,
        .grouping_known = given.grouping_known,
        .compression = enumerator(given.compression, Compression::small, "compression"),
        .precision = parse_precision(given.precision == nullptr ? "" : given.precision),
        .io = enumerator(given.io, Io::direct, "io"),
    };
    if (given.rollback_to_batch != HLOG_NONE) {
        options.rollback_to_batch = given.rollback_to_batch;
    }
    for (const auto& [name, value] : attributes_of(given.hints, given.hint_count)) {
        if (!std::holds_alternative<std::string>(value)) {
            refuse(name.c_str(), "is a hint, so it must be text");
        }
        options.hints[name] = std::get<std::string>(value);
    }
    return options;
}

RawWriter& log_of(hlog_writer* writer) {
    if (!required(writer, "writer")->log) {
        refuse("writer", "is an appender; this call needs the log itself");
    }
    return *writer->log;
}

/// Calls `act` with the log if `writer` is one, so that it reaches all appenders.
template <class Act>
hlog_status on_log_or_appender(hlog_writer* writer, Act act) {
    return call(
        [&] { required(writer, "writer")->log ? act(*writer->log) : act(writer->appender); });
}

const void* records_of(const void* records, std::size_t count) {
    return count == 0 ? records : required(records, "records");
}

/// Out of line, so that the short way through `hlog_append` needs no stack frame.
[[gnu::noinline]] hlog_status append_checked(hlog_writer* writer, const void* record) {
    return call([&] { required(writer, "writer")->appender.append(required(record, "record")); });
}

}  // namespace

hlog_status open_writer(const char* path, const hlog_schema* schema, const hlog_options* options,
                        hlog_writer** writer, const OnAllRanks& on_all_ranks,
                        const std::function<RawWriter(const TableSchemas&, const Options&)>& open) {
    return call([&] {
        if (writer != nullptr) {
            *writer = nullptr;
        }
        Options chosen;
        on_all_ranks([&] {
            required(writer, "writer");
            required(path, "path");
            required(schema, "schema");
            chosen = options == nullptr ? Options{} : options_of(*options);
        });
        auto log = std::make_unique<RawWriter>(
            open(schema->tables.empty() ? one_table(schema->schema) : schema->tables, chosen));
        auto made = std::make_unique<hlog_writer>(hlog_writer{log->appender(0)});
        made->owner = made.get();
        for (std::size_t thread = 0; thread < chosen.threads; ++thread) {
            made->appenders.push_back({log->appender(thread), made.get()});
        }
        made->log = std::move(log);
        *writer = made.release();
    });
}

}  // namespace hlog::c

using namespace hlog::c;

hlog_status hlog_writer_open(const char* path, const hlog_schema* schema,
                             const hlog_options* options, hlog_writer** writer) {
    return open_writer(
        path, schema, options, writer, [](const auto& check) { check(); },
        [path](const auto&... arguments) { return hlog::RawWriter(path, arguments...); });
}

hlog_status hlog_appender(hlog_writer* writer, size_t thread, hlog_writer** appender) {
    return call([&] {
        hlog_writer*& found = cleared(appender, "appender");
        static_cast<void>(log_of(writer).appender(thread));  // Refuses a thread out of range.
        found = &writer->appenders[thread];
    });
}

hlog_status hlog_append(hlog_writer* writer, const void* record) {
    const bool appended = writer != nullptr && record != nullptr &&
                          hlog::write::Stream::of(writer->appender).try_append(record);
    return appended ? HLOG_OK : append_checked(writer, record);
}

hlog_status hlog_append_history(hlog_writer* writer, uint64_t id, const void* records,
                                size_t count) {
    return call([&] {
        required(writer, "writer")->appender.append(id, records_of(records, count), count);
    });
}

hlog_status hlog_append_tables(hlog_writer* writer, uint64_t id, const hlog_rows* tables,
                               size_t table_count) {
    return call([&] {
        std::vector<hlog::TableRows>& rows = required(writer, "writer")->rows;
        rows.clear();
        for (const hlog_rows& given :
             array(tables, std::min(table_count, hlog::limits::tables + 1), "tables")) {
            rows.push_back({records_of(given.records, given.count), given.count});
        }
        writer->appender.append(id, rows);
    });
}

hlog_status hlog_begin_history(hlog_writer* writer, uint64_t id, hlog_history** history) {
    return call([&] {
        hlog_history*& made = cleared(history, "history");
        made = new hlog_history{required(writer, "writer")->appender.begin_history(id)};
    });
}

hlog_status hlog_history_add(hlog_history* history, size_t table, const void* records,
                             size_t count) {
    return call(
        [&] { required(history, "history")->open.add(table, records_of(records, count), count); });
}

hlog_status hlog_history_finish(hlog_history* history) {
    const std::unique_ptr<hlog_history> owned(history);
    return call([&] { required(history, "history")->open.finish(); });
}

void hlog_history_discard(hlog_history* history) {
    const std::unique_ptr<hlog_history> owned(history);
    if (owned) {
        call([&] { owned->open.discard(); });
    }
}

hlog_status hlog_append_each(hlog_writer* writer, const void* records, size_t count) {
    return call([&] {
        required(writer, "writer")->appender.append_each(records_of(records, count), count);
    });
}

hlog_status hlog_append_unnamed(hlog_writer* writer, uint64_t histories) {
    return call([&] { required(writer, "writer")->appender.append_unnamed(histories); });
}

hlog_status hlog_flush(hlog_writer* writer) {
    return on_log_or_appender(writer, [](auto& target) { target.flush(); });
}

hlog_status hlog_sync(hlog_writer* writer) {
    return on_log_or_appender(writer, [](auto& target) { target.sync(); });
}

hlog_status hlog_set_batch(hlog_writer* writer, uint64_t batch) {
    return on_log_or_appender(writer, [batch](auto& target) { target.set_batch(batch); });
}

hlog_status hlog_batch(const hlog_writer* writer, uint64_t* batch) {
    return call([&] { *required(batch, "batch") = required(writer, "writer")->appender.batch(); });
}

hlog_status hlog_done(const hlog_writer* writer, uint64_t id, bool* done) {
    return call([&] { *required(done, "done") = required(writer, "writer")->appender.done(id); });
}

hlog_status hlog_resumed_histories(const hlog_writer* writer, uint64_t* histories) {
    return call([&] {
        *required(histories, "histories") =
            required(writer, "writer")->owner->log->resumed_histories();
    });
}

hlog_status hlog_fail(hlog_writer* writer, const char* reason) {
    return call([&] { log_of(writer).fail(required(reason, "reason")); });
}

hlog_status hlog_close(hlog_writer* writer, const hlog_attribute* attributes,
                       size_t attribute_count) {
    return call([&] {
        hlog::RawWriter& log = log_of(writer);
        hlog::Attributes added;
        if (call([&] { added = attributes_of(attributes, attribute_count); }) != HLOG_OK) {
            log.fail(hlog_message());  // The other ranks are waiting in `close`.
        }
        log.close(added);
    });
}

void hlog_catch_stop_signals(void) {
    hlog::catch_stop_signals();
}

bool hlog_stop_requested(void) {
    return hlog::stop_requested();
}

void hlog_writer_free(hlog_writer* writer) {
    if (writer != nullptr && writer->log) {
        delete writer;
    }
}

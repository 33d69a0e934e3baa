#include <hlog/reader.hpp>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "format/description.hpp"
#include "io/posix_file.hpp"
#include "model/message.hpp"
#include "read/open/damage.hpp"
#include "read/open/open.hpp"
#include "read/query/counts.hpp"
#include "read/query/scans.hpp"

namespace hlog {
namespace {

using read::TableSource;

std::vector<Range> locate_stored(const TableSource& source, std::uint64_t batch, std::uint64_t id) {
    const Layout& layout = source.layout();
    std::vector<Range> found;
    std::uint64_t row = 0;
    const auto elsewhere = [&](const format::Summary& summary) {
        const bool may_hold = Range{summary.batch_min, summary.batch_max}.contains(batch) &&
                              summary.ids.may_hold(Range{id});
        row += may_hold ? 0 : summary.records;
        return !may_hold;
    };
    read::Planner planner(source, {});
    read::LoadedChunk loaded;
    while (const auto planned = planner.next(elsewhere)) {
        if (planner.loader.load(*planned, loaded)) {
            loaded.chunk.for_each_history([&](std::span<const std::byte> history) {
                const std::uint64_t length = history.size() / layout.record_bytes;
                if (layout.id(history.data()) == id) {
                    found.push_back({row, row + length - 1});
                }
                row += length;
            });
        }
    }
    return found;
}

/// Adds the columns of `fields` that have a namesake in `wanted`, without their names.
void add_matching_columns(const std::vector<Field>& fields, const std::vector<Field>& wanted,
                          std::size_t base, std::vector<Column>& columns) {
    std::unordered_map<std::string_view, const Field*> by_name;
    for (const Field& field : wanted) {
        by_name[field.name] = &field;
    }
    for (const Field& field : fields) {
        const Field* const namesake = by_name[field.name];
        for (std::size_t i = 0, count = namesake == nullptr ? 0 : field.elements(); i < count;
             ++i) {
            const std::size_t offset = base + field.offset + i * field.size;
            if (field.type == Type::structure) {
                add_matching_columns(field.fields, namesake->fields, offset, columns);
            } else {
                columns.push_back({"", &field, offset});
            }
        }
    }
}

/// Compares doubles by their bits, so that a NaN equals itself.
bool is_same_value(const Attribute& a, const Attribute& b) {
    const auto* const x = std::get_if<double>(&a);
    const auto* const y = std::get_if<double>(&b);
    return x != nullptr && y != nullptr
               ? std::bit_cast<std::uint64_t>(*x) == std::bit_cast<std::uint64_t>(*y)
               : a == b;
}

}  // namespace

Reader read::open(std::shared_ptr<const io::File> file, const std::string& path,
                  const ReadOptions& options) {
    return Reader(with_context(path, [&] { return detail::Source::open(file, path, options); }));
}

Reader::Reader(const std::filesystem::path& path, const ReadOptions& options)
    : source_(with_context(path.native(), [&] {
          return detail::Source::open(
              std::make_shared<io::PosixFile>(path, io::PosixFile::Access::read), path, options);
      })) {}

Reader::Reader(std::shared_ptr<detail::Source> source) : source_(std::move(source)) {}

const std::string& Reader::path() const {
    return source_->path;
}

const Schema& Reader::schema() const {
    return source_->log.layout.table(table_.value_or(0)).schema;
}

TableSchemas Reader::tables() const {
    const TableSchemas& all = source_->log.header.tables;
    return table_ ? TableSchemas{all[*table_]} : all;
}

Reader Reader::table(std::string_view name) const {
    Reader one = *this;
    one.table_ = table_.value_or(with_context(path(), [&] { return find_table(tables(), name); }));
    return one;
}

Attributes Reader::attributes() const {
    Attributes all = source_->log.header.attributes;
    const auto catalog = source_->catalog();
    for (const read::Run& run : catalog->runs) {
        all = format::joined(std::move(all), run.footer.start.attributes);
    }
    return all;
}

std::vector<RunInfo> Reader::runs() const {
    std::vector<RunInfo> runs;
    Attributes current = source_->log.header.attributes;
    const auto catalog = source_->catalog();
    for (const read::Run& run : catalog->runs) {
        const format::RunStart& start = run.footer.start;
        const auto end = run.footer.recovered ? RunInfo::End::recovered : RunInfo::End::closed;
        runs.push_back({run.is_open() ? RunInfo::End::unclosed : end, start.ranks, start.threads,
                        start.allocator, start.time, run.footer.time,
                        start.rollback ? std::optional(start.first_batch - 1) : std::nullopt,
                        run.torn_blocks() + source_->torn_since_opening(run)});
        runs.back().io = start.direct_refused ? Io::background : start.io;
        runs.back().direct_refused = start.direct_refused;
        for (const auto& [name, value] : start.attributes) {
            Attribute& known = current.try_emplace(name, value).first->second;
            if (!is_same_value(known, value)) {
                runs.back().replaced[name] = std::exchange(known, value);
            }
        }
    }
    return runs;
}

bool Reader::grouping_known() const {
    return source_->log.header.grouping_known;
}

Compression Reader::compression() const {
    return source_->log.header.compression;
}

Precision Reader::precision() const {
    const format::Header& header = source_->log.header;
    return precision_of(schema(),
                        kept_in_table(header.tables, header.kept_bits, table_.value_or(0)));
}

State Reader::state() const {
    if (!damage().empty()) {
        return State::damaged;
    }
    return source_->catalog()->runs.back().is_open() ? State::unclosed : State::closed;
}

std::vector<Damage> Reader::damage() const {
    return source_->damage();
}

Counts Reader::count(const Query& query) const {
    return with_context(path(),
                        [&] { return read::count_selected(TableSource::of(*this), query); });
}

std::vector<Bounds> Reader::bounds() const {
    std::vector<Extremes> all = no_extremes(TableSource::of(*this).layout());
    with_context(path(), [&] {
        read::Planner(TableSource::of(*this), {}).next([&all](const format::Summary& summary) {
            widen(all, summary.extremes);
            return true;
        });
    });
    return to_bounds(TableSource::of(*this).layout(), all);
}

void Reader::blocks(const std::function<void(const BlockInfo&)>& visit, const Query& query) const {
    std::optional<read::Planner> planner;
    with_context(path(), [&] { planner.emplace(TableSource::of(*this), query); });
    while (const auto planned = with_context(path(), [&] { return planner->next(); })) {
        visit(read::describe_block(*planned->run, planned->entry, source_->log.layout));
    }
}

Scan Reader::scan(const Query& query) const {
    return Scan(with_context(path(), [&] { return read::scan(TableSource::of(*this), query); }));
}

Scan Reader::scan(const Query& query, std::span<const Column> columns) const {
    return Scan(
        with_context(path(), [&] { return read::scan(TableSource::of(*this), query, columns); }));
}

Scan Reader::scan_for(const Schema& layout, const Query& query) const {
    std::vector<Column> columns;
    add_matching_columns(schema().fields(), layout.fields(), 0, columns);
    return scan(query, columns);
}

Scan Reader::follow(const Query& query) const {
    return Scan(with_context(path(), [&] { return read::follow(TableSource::of(*this), query); }));
}

Converter Reader::converter_to(const Schema& layout) const {
    return with_context(path(), [&] { return Converter(schema(), layout); });
}

std::uint64_t Reader::read(const Schema& layout, std::span<std::byte> out,
                           const Query& query) const {
    const Converter convert = converter_to(layout);
    Query limited = query;
    limited.limit = std::min<std::uint64_t>(out.size() / layout.record_bytes(),
                                            query.limit.value_or(UINT64_MAX));
    Scan chunks = scan_for(layout, limited);
    std::uint64_t records = 0;
    while (const Chunk* chunk = chunks.next()) {
        convert(chunk->data.data(), &out[records * layout.record_bytes()], chunk->records);
        records += chunk->records;
    }
    return records;
}

std::vector<Range> Reader::locate(std::uint64_t batch, std::uint64_t id, Order order) const {
    Scan chunks = scan({.history = Range{id}, .batch = Range{batch}});  // Refuses a keyless log.
    if (order == Order::stored) {
        return with_context(path(),
                            [&] { return locate_stored(TableSource::of(*this), batch, id); });
    }
    if (order != Order::key) {
        raise(ErrorCode::invalid_argument, path(), ": rows are located in stored or key order");
    }
    std::uint64_t row = batch == 0 ? 0 : count({.batch = Range{0, batch - 1}}).records;
    row += id == 0 ? 0 : count({.history = Range{0, id - 1}, .batch = Range{batch}}).records;
    std::vector<Range> found;
    while (const Chunk* chunk = chunks.next()) {
        chunk->for_each_history([&](std::span<const std::byte> history) {
            found.push_back({row, row + history.size() / schema().record_bytes() - 1});
            row = found.back().last + 1;
        });
    }
    return found;
}

void Reader::refresh() {
    with_context(path(), [this] { source_->refresh(); });
}

Liveness Reader::writer() const {
    const Liveness locks = source_->log.file->writer();
    const auto catalog = source_->catalog();
    const bool lockless = !catalog->runs.empty() && catalog->runs.back().is_open() &&
                          !catalog->runs.back().footer.start.locked;
    return locks == Liveness::gone && lockless ? Liveness::unknown : locks;
}

}  // namespace hlog

// From rows with IDs to whole histories.

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include <hlog/convert.hpp>
#include <hlog/converter.hpp>
#include <hlog/limits.hpp>
#include <hlog/reader.hpp>

#include "convert/support.hpp"

namespace hlog::convert {

namespace {

/// Reads the ID of a row.
class IdOf {
public:
    explicit IdOf(const Schema& schema) {
        if (schema.key() == nullptr) {
            raise(ErrorCode::invalid_argument,
                  "rows without a key cannot be grouped into histories; use with_key");
        }
        offset_ = schema.key()->offset;
    }

    std::uint64_t operator()(const std::byte* row) const {
        std::uint64_t id = 0;
        std::memcpy(&id, row + offset_, sizeof id);
        return id;
    }

private:
    std::size_t offset_;
};

/// Appends each run of rows with one ID as a history, across the pieces in which they come.
class RunAppender {
public:
    RunAppender(const Schema& schema, RawWriter& log)
        : log_(log), id_of_(schema), row_bytes_(schema.record_bytes()) {}

    void add(std::span<const std::byte> rows) {
        while (!rows.empty()) {
            const std::uint64_t id = id_of_(rows.data());
            std::size_t bytes = row_bytes_;
            while (bytes < rows.size() && id_of_(&rows[bytes]) == id) {
                bytes += row_bytes_;
            }
            if (!open_.empty() && id_of_(open_.data()) != id) {
                finish();
            }
            if (open_.empty() && bytes < rows.size()) {
                append(rows.first(bytes));
            } else {
                keep_open(id, rows.first(bytes));
            }
            rows = rows.subspan(bytes);
        }
    }

    /// Ends the last history, and returns the number of all.
    std::uint64_t finish() {
        if (!open_.empty()) {
            append(open_);
            open_.clear();
        }
        return histories_;
    }

private:
    void append(std::span<const std::byte> history) {
        log_.append(id_of_(history.data()), history.data(), history.size() / row_bytes_);
        ++histories_;
    }

    void keep_open(std::uint64_t id, std::span<const std::byte> rows) {
        if (open_.size() + rows.size() > limits::history_bytes) {
            raise(ErrorCode::limit, "history " + std::to_string(id) +
                                        " is over the limit of 1 GiB; is the key right?");
        }
        open_.insert(open_.end(), rows.begin(), rows.end());
    }

    RawWriter& log_;
    IdOf id_of_;
    std::size_t row_bytes_;
    Bytes open_;
    std::uint64_t histories_ = 0;
};

/// The first row of part `index`, when `share.count` parts are as even as can be.
std::uint64_t part_start(const Table& table, Share share, std::uint64_t index) {
    if (share.index >= share.count) {
        raise(ErrorCode::invalid_argument, "a share's index must be below its count");
    }
    return table.rows() / share.count * index + std::min(index, table.rows() % share.count);
}

/// The first row from `row` on that begins a history, or the end.
std::uint64_t history_start(Table& table, std::uint64_t row) {
    if (row == 0) {
        return 0;
    }
    Bytes one(table.schema().record_bytes());
    const auto id_at = [&, id_of = IdOf(table.schema())](std::uint64_t at) {
        table.read(at, one);
        return id_of(one.data());
    };
    const std::uint64_t before = id_at(row - 1);
    for (std::uint64_t end = table.rows(); row < end;) {
        const std::uint64_t middle = row + (end - row) / 2;
        if (id_at(middle) == before) {
            row = middle + 1;
        } else {
            end = middle;
        }
    }
    return row;
}

/// Rows with equal IDs keep their order.
Bytes sorted_by_id(const Bytes& rows, const Schema& schema) {
    const IdOf id_of(schema);
    const std::size_t row_bytes = schema.record_bytes();
    std::vector<std::pair<std::uint64_t, const std::byte*>> order;
    for (std::size_t at = 0; at + row_bytes <= rows.size(); at += row_bytes) {
        order.emplace_back(id_of(&rows[at]), &rows[at]);
    }
    std::sort(order.begin(), order.end());
    Bytes sorted;
    for (const auto& [id, row] : order) {
        sorted.insert(sorted.end(), row, row + row_bytes);
    }
    return sorted;
}

}  // namespace

bool keys_ascend(Table& table, Share share) {
    const IdOf id_of(table.schema());
    const std::size_t row_bytes = table.schema().record_bytes();
    const std::uint64_t first = std::max<std::uint64_t>(part_start(table, share, share.index), 1);
    const std::uint64_t end = part_start(table, share, share.index + 1);
    std::uint64_t before = 0;
    return for_each_piece(table, first - 1, end, [&](std::span<const std::byte> rows) {
        for (std::size_t at = 0; at < rows.size(); at += row_bytes) {
            const std::uint64_t id = id_of(&rows[at]);
            if (id < std::exchange(before, id)) {
                return false;
            }
        }
        return true;
    });
}

std::uint64_t append_ascending(Table& table, RawWriter& log, Share share) {
    RunAppender appender(table.schema(), log);
    const std::uint64_t first = history_start(table, part_start(table, share, share.index));
    const std::uint64_t end = history_start(table, part_start(table, share, share.index + 1));
    for_each_piece(table, first, end, [&](std::span<const std::byte> rows) {
        appender.add(rows);
        return true;
    });
    return appender.finish();
}

/// A log of one-row histories, read in key order, is a stable external sort. A few rows, as of a
/// small batch, are not worth a file.
struct Gatherer::Scratch {
    struct OnDisk {
        explicit OnDisk(const Schema& schema) : rows(path, schema, {.sync_on_close = false}) {}

        io::ScratchDirectory folder;
        std::filesystem::path path = folder / "rows.hlog";
        RawWriter rows;
    };

    static constexpr std::size_t most_in_memory = 256 << 10;

    Schema schema;
    std::size_t memory_bytes;
    Bytes in_memory{};
    std::optional<OnDisk> on_disk{};
};

Gatherer::Gatherer(const Schema& schema, std::size_t memory_bytes)
    : scratch_(new Scratch{schema, memory_bytes}) {}

Gatherer::~Gatherer() = default;

void Gatherer::add(std::span<const std::byte> rows) {
    Bytes& in_memory = scratch_->in_memory;
    auto& on_disk = scratch_->on_disk;
    const std::size_t row_bytes = scratch_->schema.record_bytes();
    if (!on_disk && in_memory.size() + rows.size() <= Scratch::most_in_memory) {
        in_memory.insert(in_memory.end(), rows.begin(), rows.end());
        return;
    }
    if (!on_disk) {
        on_disk.emplace(scratch_->schema);
        on_disk->rows.append_each(in_memory.data(), in_memory.size() / row_bytes);
    }
    on_disk->rows.append_each(rows.data(), rows.size() / row_bytes);
}

std::uint64_t Gatherer::append_to(RawWriter& log, const std::function<void(std::uint64_t)>& tick) {
    RunAppender appender(scratch_->schema, log);
    auto& on_disk = scratch_->on_disk;
    if (!on_disk) {
        appender.add(sorted_by_id(scratch_->in_memory, scratch_->schema));
        if (tick) {
            tick(scratch_->in_memory.size() / scratch_->schema.record_bytes());
        }
        return appender.finish();
    }
    on_disk->rows.close();
    const Reader reader(on_disk->path);
    const Converter unpack(reader.schema(), scratch_->schema);
    Scan scan = reader.scan({.order = Order::key, .memory_bytes = scratch_->memory_bytes});
    Bytes rows;
    while (const Chunk* chunk = scan.next()) {
        rows.resize(chunk->records * scratch_->schema.record_bytes());
        unpack(chunk->data.data(), rows.data(), chunk->records);
        appender.add(rows);
        if (tick) {
            tick(chunk->records);
        }
    }
    return appender.finish();
}

}  // namespace hlog::convert

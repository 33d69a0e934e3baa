#include "fault/content.hpp"

#include <cstring>
#include <stdexcept>

namespace hlog::test {

std::vector<Hit> hits(std::uint64_t id, History history) {
    std::vector<Hit> records(history.length);
    for (std::uint32_t index = 0; index < history.length; ++index) {
        records[index] = {id, history.job, index, 1.0 / (1.0 + id % 1000 + history.length + index)};
    }
    return records;
}

namespace {

/// A history's records in the second table. One with no hit may have some.
std::vector<Hit> echoes(std::uint64_t id, History history) {
    return hits(id, {static_cast<std::uint32_t>((id + history.length) % 3), history.job + 1000});
}

void check_echoes(const Reader& reader, const Content& content) {
    std::uint64_t named = 0;
    std::uint64_t records = 0;
    HistoryWalk walk = reader.histories();
    for (const WholeHistory* found = walk.next(); found != nullptr;
         walk.skip_unnamed(), found = walk.next()) {
        if (found->id) {
            const History history = content.histories.at({found->batch, *found->id});
            if (found->records<Hit>("hits") != hits(*found->id, history) ||
                found->records<Hit>("echoes") != echoes(*found->id, history)) {
                throw std::runtime_error(name({found->batch, *found->id}) + " is not whole");
            }
            ++named;
            records += found->count("echoes");
        }
    }
    const Counts counts = reader.table("echoes").count();
    if (named != content.histories.size() || counts.records != records ||
        counts.histories != content.finished()) {
        throw std::runtime_error("the tables do not have the same histories");
    }
}

}  // namespace

TableSchemas tables_of_hits(bool several) {
    TableSchemas tables;
    tables.push_back({several ? "hits" : "records", schema_of<Hit>()});
    if (several) {
        tables.push_back({"echoes", schema_of<Hit>()});
    }
    return tables;
}

void append_hits(RawAppender appender, std::uint64_t id, History history, bool several,
                 bool in_steps) {
    const std::vector<Hit> first = hits(id, history);
    const std::vector<Hit> second = echoes(id, history);
    std::vector<TableRows> tables{{first.data(), first.size()}, {second.data(), second.size()}};
    tables.resize(several ? 2 : 1);
    if (!in_steps) {
        return appender.append(id, tables);
    }
    RawOpenHistory open = appender.begin_history(id);
    for (std::size_t table = tables.size(); table-- != 0;) {
        open.add(table, tables[table].records, tables[table].count);
    }
    open.finish();
}

void Content::take(Scan& scan) {
    while (const Chunk* chunk = scan.next()) {
        const auto add = [&](std::uint64_t id, History history) {
            if (!histories.emplace(Identity{chunk->batch, id}, history).second) {
                throw std::runtime_error(name({chunk->batch, id}) + " comes twice");
            }
        };
        chunk->for_each_history([&](std::span<const std::byte> bytes) {
            std::vector<Hit> records(bytes.size() / sizeof(Hit));
            std::memcpy(records.data(), bytes.data(), bytes.size());
            const std::uint64_t id = records.at(0).id;
            const History history{static_cast<std::uint32_t>(records.size()), records[0].job};
            if (records != hits(id, history)) {
                throw std::runtime_error(name({chunk->batch, id}) + " is partial or wrong");
            }
            add(id, history);
        });
        for (const IdRun& run : chunk->empty) {
            for (std::uint64_t index = 0; index < run.count; ++index) {
                add(run.first + index * run.stride, {});
            }
        }
        if (chunk->unnamed > 0) {
            unnamed[chunk->batch] += chunk->unnamed;
        }
    }
}

std::uint64_t Content::records() const {
    std::uint64_t total = 0;
    for (const auto& entry : histories) {
        total += entry.second.length;
    }
    return total;
}

std::uint64_t Content::finished() const {
    std::uint64_t total = histories.size();
    for (const auto& entry : unnamed) {
        total += entry.second;
    }
    return total;
}

Content read_all(const Reader& reader) {
    Content content;
    Scan scan = reader.scan({.empty_histories = true});
    content.take(scan);
    const Counts counts = reader.count();
    if (counts.records != content.records() || counts.histories != content.finished()) {
        throw std::runtime_error("the counts are not those of the histories read");
    }
    if (reader.tables().size() > 1) {
        check_echoes(reader, content);
    }
    return content;
}

std::string name(Identity identity) {
    return "history " + std::to_string(identity.second) + " of batch " +
           std::to_string(identity.first);
}

}  // namespace hlog::test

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
    return content;
}

std::string name(Identity identity) {
    return "history " + std::to_string(identity.second) + " of batch " +
           std::to_string(identity.first);
}

}  // namespace hlog::test

#include "mpi/histories.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

namespace hlog::test {

std::vector<Step> history(std::uint64_t id) {
    std::vector<Step> steps(id % 101 == long_history ? 3 * small_extent / sizeof(Step) + 7
                                                     : id % 5);
    for (std::uint64_t index = 0; Step & step : steps) {
        step = {.history = id, .index = index++};
        std::uint64_t state = id << 20 | index;
        for (std::uint64_t& word : step.noise) {
            word = state = state * 6364136223846793005U + 1442695040888963407U;
        }
    }
    return steps;
}

Ids ids_below(std::uint64_t end, std::uint64_t first, std::uint64_t stride) {
    Ids ids;
    for (std::uint64_t id = first; id < end; id += stride) {
        ids.push_back(id);
    }
    return ids;
}

Ids checked_ids(const Reader& reader, Query query) {
    Ids ids;
    std::uint64_t records = 0;
    const auto check = [&](std::uint64_t id, const std::vector<Step>& steps) {
        if (steps != history(id)) {
            throw std::runtime_error("history " + std::to_string(id) + " is partial or wrong");
        }
        ids.push_back(id);
        records += steps.size();
    };
    query.empty_histories = true;
    Scan scan = reader.scan(query);
    while (const Chunk* chunk = scan.next()) {
        chunk->for_each_history([&](std::span<const std::byte> bytes) {
            std::vector<Step> steps(bytes.size() / sizeof(Step));
            std::memcpy(steps.data(), bytes.data(), bytes.size());
            check(steps.front().history, steps);
        });
        for (const IdRun& run : chunk->empty) {
            for (std::uint64_t at = 0; at < run.count; ++at) {
                check(run.first + at * run.stride, {});
            }
        }
    }
    const Counts counts = reader.count(query);
    if (counts.histories != ids.size() || counts.records != records) {
        throw std::runtime_error("the log's counts do not match its " + std::to_string(ids.size()) +
                                 " histories and " + std::to_string(records) + " records");
    }
    std::sort(ids.begin(), ids.end());
    return ids;
}

}  // namespace hlog::test

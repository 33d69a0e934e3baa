#pragma once

// A record type, and histories whose content follows from their IDs.

#include <array>
#include <cstdint>
#include <vector>

#include <hlog/reader.hpp>
#include <hlog/record.hpp>

namespace hlog::test {

struct Hit {
    std::uint64_t history = 0;
    std::array<double, 3> r{};
    double energy = 0;
    std::uint32_t step = 0;

    bool operator==(const Hit&) const = default;
};

inline auto hlog_describe(Tag<Hit> /*tag*/) {
    return record(key("history", &Hit::history), field("r", &Hit::r, "cm"),
                  field("energy", &Hit::energy, "MeV"), field("step", &Hit::step));
}

inline std::vector<Hit> hits_of(std::uint64_t id, std::uint32_t count) {
    std::vector<Hit> hits;
    hits.reserve(count);
    for (std::uint32_t step = 0; step < count; ++step) {
        const auto x = static_cast<double>(id % 1000);
        hits.push_back({id, {x, -x, 0.5 * step}, x + step, step});
    }
    return hits;
}

template <class T>
std::vector<T> read_all(const Reader& reader, const Query& query = {}) {
    std::vector<T> all;
    for (const T& record : reader.records<T>(query)) {
        all.push_back(record);
    }
    return all;
}

}  // namespace hlog::test

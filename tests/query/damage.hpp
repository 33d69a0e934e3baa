#pragma once

/// Small logs of known blocks, and a way to lose one.

#include <filesystem>
#include <fstream>

#include <hlog/writer.hpp>

#include "query/model.hpp"

namespace hlog::test {

/// Writes blocks of ten histories with IDs from `first_id` on. Odd IDs have no record.
inline void write_blocks(const std::filesystem::path& path, std::uint64_t first_id,
                         std::uint32_t blocks, Options options = {}) {
    options.sync_on_close = false;
    Writer<Row> log(path, options);
    for (std::uint32_t i = 0; i < 10 * blocks; ++i) {
        const std::uint64_t id = first_id + i;
        log.append(id, std::vector<Row>(1 - id % 2, make_row(id, i)));
        if (i % 10 == 9) {
            log.flush();
        }
    }
    log.close();
}

/// Changes the last byte of the first page of a block, which its checksum covers.
inline void damage_block(const std::filesystem::path& path, std::size_t block) {
    std::vector<std::uint64_t> offsets;
    Reader(path).blocks([&](const BlockInfo& info) { offsets.push_back(info.offset); });
    std::fstream(path, std::ios::in | std::ios::out | std::ios::binary)
        .seekp(static_cast<std::streamoff>(offsets.at(block) + 4095))
        .put('!');
}

}  // namespace hlog::test

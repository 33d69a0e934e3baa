#include "write/settings.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include <hlog/limits.hpp>

#include "format/block.hpp"
#include "format/description.hpp"
#include "format/index.hpp"
#include "model/message.hpp"
#include "model/tables.hpp"

namespace hlog::write {
namespace {

// A block should stay in a core's cache until it is written, unless stripes call for more.
constexpr Range default_block{512 << 10, 1 << 20};
// Each column costs a few microseconds and some bytes in every compressed block.
constexpr std::uint64_t compressed_block = 1 << 20;
constexpr std::uint64_t largest_block = 256 << 20;
constexpr std::uint64_t smallest_extent = 16 << 10;

/// Larger extents need fewer preallocations, but each writer leaves part of one unused.
constexpr std::uint64_t default_extent(std::uint64_t writers) {
    return writers <= 4 ? 4 << 20 : 2 << 20;
}

void check_options(const Options& options, const TableSchemas& tables, std::uint64_t ranks) {
    constexpr auto invalid = ErrorCode::invalid_argument;
    if (options.mode > Mode::create_or_resume ||
        options.allocator > AllocatorKind::shared_pointer ||
        options.compression > Compression::small || options.io > Io::direct) {
        raise(invalid, "the mode, the allocator, the compression or io is unknown");
    }
    kept_bits(tables, options.precision);
    kept_bits(tables, options.source_precision);
    check_sizes(options);
    if (!Range{1, std::min<std::uint64_t>(limits::threads, UINT32_MAX / ranks)}.contains(
            options.threads)) {
        raise(options.threads == 0 ? invalid : ErrorCode::limit, "threads is ", options.threads,
              ", not from 1 to 4096");
    }
    if (!(options.flush_interval >= 0)) {
        raise(invalid, "flush_interval is not a number of seconds from 0 up");
    }
    if (options.rollback_to_batch && options.mode != Mode::resume) {
        raise(invalid, "rollback_to_batch needs Mode::resume");
    }
    if (!options.grouping_known && tables[0].schema.key() != nullptr) {
        raise(invalid, "grouping_known is false, but a key groups the records");
    }
    if (!options.grouping_known && tables.size() > 1) {
        raise(invalid, "grouping_known is false, but several tables need it");
    }
}

using Setting = std::pair<const char*, std::string>;

std::vector<Setting> list_settings(const std::string& path, const Options& options) {
    static constexpr std::array modes{"create", "replace", "resume", "create_or_resume"};
    const auto flag = [](bool value) { return value ? "true" : "false"; };
    std::ostringstream interval;
    interval << options.flush_interval;
    std::string hints;
    for (const auto& [name, value] : options.hints) {
        hints += message(hints.empty() ? "" : " ", name, "=", value);
    }
    return {{"the path", path},
            {"mode", modes.at(static_cast<std::size_t>(options.mode))},
            {"allocator", std::string(to_string(options.allocator))},
            {"block_bytes", message(options.block_bytes)},
            {"extent_bytes", message(options.extent_bytes)},
            {"threads", message(options.threads)},
            {"flush_interval", interval.str()},
            {"sync_on_close", flag(options.sync_on_close)},
            {"rollback_to_batch",
             options.rollback_to_batch ? message(*options.rollback_to_batch) : "none"},
            {"histories_known", flag(options.histories_known)},
            {"grouping_known", flag(options.grouping_known)},
            {"hints", hints},
            {"compression", std::string(to_string(options.compression))},
            {"precision", to_string(options.precision)},
            {"io", std::string(to_string(options.io))}};
}

}  // namespace

void check_sizes(const Options& options) {
    constexpr auto invalid = ErrorCode::invalid_argument;
    if (options.block_bytes != 0 &&
        !Range{format::page_bytes, largest_block}.contains(options.block_bytes)) {
        raise(invalid, "block_bytes is ", options.block_bytes, ", not from 4 KiB to 256 MiB");
    }
    if (options.extent_bytes != 0 &&
        !Range{smallest_extent, format::largest_extent}.contains(options.extent_bytes)) {
        raise(invalid, "extent_bytes is ", options.extent_bytes, ", not from 16 KiB to 1 GiB");
    }
}

void check_settings(Group& group, const std::string& path, const TableSchemas& tables,
                    const Options& options) {
    on_all_ranks(group, [&] {
        check_options(options, tables, group.size());
        if (path.find('\0') != std::string::npos) {
            raise(ErrorCode::invalid_argument, "the path holds a NUL");
        }
        if (group.rank() == 0) {
            format::check_size(options.attributes);
        }
    });
    const std::vector<Setting> ours = list_settings(path, options);
    format::Encoder first;
    for (const auto& [name, value] : ours) {
        first.string(value);
    }
    for (const TableSchema& table : tables) {
        format::encode(first.string(table.name), table.schema);
    }
    group.broadcast(first.bytes, 0);
    on_all_ranks(group, [&] {
        format::Decoder in(first.bytes);
        for (const auto& [name, value] : ours) {
            if (const std::string theirs = in.text(); theirs != value) {
                raise(ErrorCode::mismatch, name, " is '", value, "' here but '", theirs,
                      "' on rank 0; all ranks must pass the same");
            }
        }
        TableSchemas theirs;
        while (!in.rest().empty()) {
            theirs.push_back({in.text(), format::decode_schema(in)});
        }
        if (const auto difference = tables_difference(tables, theirs)) {
            raise(ErrorCode::mismatch, "the schema differs from rank 0's: ", *difference);
        }
    });
}

void choose_sizes(Plan& plan, const Options& options, const Layout& layout, std::uint64_t ranks,
                  std::uint64_t stripe_bytes) {
    const std::uint64_t stripe =
        format::pad(std::clamp(stripe_bytes, format::page_bytes, largest_block));
    const std::uint64_t block = plan.compression == Compression::none
                                    ? std::clamp(stripe, default_block.first, default_block.last)
                                    : compressed_block;
    plan.block_bytes = options.block_bytes != 0 ? format::pad(options.block_bytes) : block;
    const std::uint64_t extent = default_extent(ranks * options.threads);
    plan.extent_bytes = options.extent_bytes != 0
                            ? format::pad(options.extent_bytes)
                            : format::round_up(std::max(extent, plan.block_bytes), stripe);
    if (!layout.others.empty()) {  // Their summaries can outgrow the smallest blocks and extents.
        plan.block_bytes =
            std::max(plan.block_bytes, format::pad(2 * format::block_header_bytes(layout)));
        plan.extent_bytes = std::max(plan.extent_bytes, format::least_index_bytes(layout));
    }
    plan.block_bytes = std::min(plan.block_bytes, plan.extent_bytes);
}

}  // namespace hlog::write

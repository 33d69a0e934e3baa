#include "format/index.hpp"

#include <algorithm>

#include "format/frame.hpp"

namespace hlog::format {
namespace {

constexpr std::uint64_t id_lists_tag = 0x315453494C444989;  // "\x89IDLIST1"

}  // namespace

std::size_t bytes_in_index(const Entry& entry, const Layout& layout) {
    return entry_bytes(layout) + sizeof(std::uint16_t) + entry.id_list.bytes().size();
}

std::uint64_t least_index_bytes(const Layout& layout) {
    return std::max<std::uint64_t>(16 << 10,
                                   pad(index_header_bytes + 3 * bytes_in_index({}, layout)));
}

IndexContent encode_index(std::span<const Entry> entries, const Layout& layout) {
    Encoder fields;
    fields.u64(entry_bytes(layout));
    Encoder payload;
    payload.bytes.reserve(entries.size() * entry_bytes(layout));
    Encoder lists;
    lists.u64(id_lists_tag);
    bool any_list = false;
    std::uint64_t block_bytes = 0;
    for (const Entry& entry : entries) {
        encode_without_list(payload, entry, layout);
        const Bytes& list = entry.id_list.bytes();
        lists.u16(static_cast<std::uint16_t>(list.size())).raw(list);
        any_list = any_list || !list.empty();
        block_bytes += entry.is_block ? pad(entry.bytes) : 0;
    }
    const std::uint64_t plain = common_header_bytes + fields.bytes.size() + payload.bytes.size();
    if (any_list && pad(plain + lists.bytes.size()) - pad(plain) <= block_bytes / 50) {
        fields.raw(lists.bytes);
    }
    return {std::move(fields.bytes), std::move(payload.bytes)};
}

std::vector<Entry> decode_index(ByteView fields, ByteView payload, const Layout& layout) {
    Decoder header(fields);
    const std::uint64_t each = header.u64();
    require(!payload.empty() && each >= entry_bytes(layout) && payload.size() % each == 0,
            "its size is wrong");
    const bool has_lists = header.rest().size() >= 8 && header.u64() == id_lists_tag;
    std::vector<Entry> entries;
    entries.reserve(payload.size() / each);
    for (Decoder all(payload); !all.rest().empty();) {
        Decoder one(all.raw(each));
        entries.push_back(decode_entry_without_list(one, layout));
        if (has_lists) {
            entries.back().id_list = IdList(header.raw(header.u16()));
            require(entries.back().is_block || entries.back().id_list.bytes().empty(),
                    "it has an ID list for an index frame");
        }
    }
    return entries;
}

}  // namespace hlog::format

#include <hlog/reader.hpp>

#include "codec/chunks.hpp"
#include "model/message.hpp"
#include "read/query/planner.hpp"

namespace hlog {
namespace {

/// A long array is one chunk, named as its first column is, less the indices at the end.
std::vector<ColumnSize> unmeasured_sizes(const Layout& layout) {
    const std::vector<Column> columns = layout.schema.columns();
    std::vector<ColumnSize> sizes;
    auto column = columns.begin();
    for (const codec::ChunkPlace& place : codec::chunk_places(layout)) {
        while (column->offset != place.offset) {
            ++column;
        }
        std::string name = column->name;
        if (place.bytes() > column->field->size) {
            name.resize(name.size() - std::string_view("[0]").size() * column->field->shape.size());
        }
        sizes.push_back({std::move(name), place.bytes()});
    }
    return sizes;
}

}  // namespace

std::vector<ColumnSize> Reader::column_sizes(const Query& query) const {
    const auto source = read::TableSource::of(*this);
    const Layout& layout = source.layout();
    std::vector<ColumnSize> sizes = unmeasured_sizes(layout);
    std::vector<std::uint64_t> stored(sizes.size());
    std::uint64_t records = 0;
    with_context(path(), [&] {
        read::Planner planner(source, query);
        const std::vector<std::uint8_t> no_column(layout.record_bytes);
        read::Block block{.wanted = no_column};
        while (const auto planned = planner.next()) {
            const std::uint64_t rows = planned->entry.summary.records;
            if (!layout.compressed) {
                records += rows;
            } else if (source_->load(*planned->run, planned->entry, block)) {
                records += rows;
                codec::add_chunk_sizes(block.stored, rows, layout, stored);
            }
        }
    });
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        sizes[i].raw_bytes *= records;
        sizes[i].stored_bytes = layout.compressed ? stored[i] : sizes[i].raw_bytes;
    }
    return sizes;
}

}  // namespace hlog

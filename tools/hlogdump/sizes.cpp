#include "hlogdump/sizes.hpp"

#include <cmath>

#include "hlogdump/commands.hpp"

namespace hlog::dump {

std::uint64_t stored_bytes(const Reader& reader, const Query& query) {
    std::uint64_t bytes = 0;
    reader.blocks([&bytes](const BlockInfo& block) { bytes += block.bytes; }, query);
    return bytes;
}

std::uint64_t raw_bytes(const Reader& reader) {
    std::uint64_t bytes = 0;
    for (const TableSchema& table : reader.tables()) {
        bytes += reader.table(table.name).count().records * table.schema.record_bytes();
    }
    return bytes;
}

tool::ExitCode show_sizes(const Reader& reader, const Request& request, tool::Output& out) {
    const Query& query = request.selection.query;
    std::vector<ColumnSize> sizes = reader.column_sizes(query);
    ColumnSize all{"(all)"};
    for (const ColumnSize& size : sizes) {
        all.raw_bytes += size.raw_bytes;
        all.stored_bytes += size.stored_bytes;
    }
    const Format format = request.format.value_or(Format::table);
    if (format == Format::table) {
        sizes.push_back(all);
    }
    const auto quotient = [](std::uint64_t a, std::uint64_t b, double factor) {
        return b == 0 ? Cell()
                      : Cell(std::round(100 * factor * static_cast<double>(a) /
                                        static_cast<double>(b)) /
                             100);
    };
    const std::uint64_t records = all.raw_bytes / reader.schema().record_bytes();
    const auto writer = make_row_writer(format, out,
                                        {{"column", "", true},
                                         {"raw_bytes"},
                                         {"stored_bytes"},
                                         {"ratio"},
                                         {"bits_per_record"},
                                         {"percent"}});
    for (const ColumnSize& size : sizes) {
        writer->write(std::vector<Cell>{size.name, size.raw_bytes, size.stored_bytes,
                                        quotient(size.raw_bytes, size.stored_bytes, 1),
                                        quotient(size.stored_bytes, records, 8),
                                        quotient(size.stored_bytes, all.stored_bytes, 100)});
    }
    writer->finish();
    return tool::exit_ok;
}

}  // namespace hlog::dump

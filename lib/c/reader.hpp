#pragma once

#include <list>
#include <vector>

#include <hlog/hlog.h>
#include <hlog/reader.hpp>

#include "c/schema.hpp"

/// A reader, with what the C calls hand out pointers into.
struct hlog_reader {
    explicit hlog_reader(hlog::Reader opened);

    hlog::Reader reader;
    hlog_schema schema{reader.schema()};
    hlog::Attributes attributes = reader.attributes();
    std::list<hlog::NumberArray> arrays;
    std::vector<hlog_attribute> attribute_table;
    hlog::TableSchemas tables = reader.tables();
    std::list<hlog_schema> table_schemas;
    std::vector<hlog_table> table_list;
};

namespace hlog::c {

inline hlog_counts counts_in_c(const Counts& counts) {
    return {counts.records, counts.histories.value_or(HLOG_NONE), counts.blocks};
}

}  // namespace hlog::c

#pragma once

#include <list>
#include <vector>

#include <hlog/hlog.h>
#include <hlog/schema.hpp>

/// A schema, with the same fields as C tables that point into it.
struct hlog_schema {
    explicit hlog_schema(hlog::Schema described);
    hlog_schema(const hlog_schema&) = delete;
    hlog_schema& operator=(const hlog_schema&) = delete;

    hlog::Schema schema;                        ///< That of the first table.
    hlog::TableSchemas tables;                  ///< Empty for a plain schema.
    std::list<std::vector<hlog_field>> fields;  ///< The first is the top level.
    std::list<std::vector<hlog_enumerator>> enumerators;
};

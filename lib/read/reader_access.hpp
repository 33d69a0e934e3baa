#pragma once

#include <cstddef>
#include <memory>

#include <hlog/reader.hpp>

namespace hlog::detail {

/// What the library's other parts need of a reader's insides.
struct ReaderAccess {
    static std::shared_ptr<Source> source(const Reader& reader) { return reader.source_; }

    static std::size_t table(const Reader& reader) { return reader.table_.value_or(0); }

    static Scan scan_for(const Reader& reader, const Schema& layout, const Query& query) {
        return reader.scan_for(layout, query);
    }
};

}  // namespace hlog::detail

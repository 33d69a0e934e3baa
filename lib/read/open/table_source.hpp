#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "read/open/source.hpp"
#include "read/reader_access.hpp"

namespace hlog::read {

/// An open log, and the table that a query is about.
struct TableSource {
    TableSource(std::shared_ptr<detail::Source> opened, std::size_t place = 0)
        : log(std::move(opened)), table(place) {}

    static TableSource of(const Reader& reader) {
        return {detail::ReaderAccess::source(reader), detail::ReaderAccess::table(reader)};
    }

    /// A copy that sees no later `refresh`, so that several passes and counts agree.
    [[nodiscard]] TableSource pinned() const {
        TableSource copy = *this;
        copy.pinned_ = catalog();
        return copy;
    }

    [[nodiscard]] std::shared_ptr<const Catalog> catalog() const {
        return pinned_ ? pinned_ : log->catalog();
    }

    detail::Source* operator->() const { return log.get(); }

    [[nodiscard]] const Layout& layout() const { return log->log.layout.table(table); }

    std::shared_ptr<detail::Source> log;
    std::size_t table;

private:
    std::shared_ptr<const Catalog> pinned_;
};

}  // namespace hlog::read

#pragma once

#include <memory>
#include <string>

#include <hlog/export.hpp>
#include <hlog/writer.hpp>

#include "model/tables.hpp"
#include "write/backend.hpp"

namespace hlog::write {

/// Collective over the backend's group. Creates or resumes a log.
HLOG_API RawWriter open(std::unique_ptr<Backend> backend, const std::string& path,
                        const TableSchemas& tables, const Options& options);

inline RawWriter open(std::unique_ptr<Backend> backend, const std::string& path,
                      const Schema& schema, const Options& options) {
    return open(std::move(backend), path, one_table(schema), options);
}

/// `hlog::recover` through a backend whose group has one rank. With 0 `threads`, picks a number.
Recovery recover(Backend& backend, const std::string& path, std::size_t threads = 0);

}  // namespace hlog::write

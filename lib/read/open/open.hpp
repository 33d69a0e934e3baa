#pragma once

#include <memory>
#include <span>
#include <string>

#include <hlog/export.hpp>
#include <hlog/reader.hpp>

#include "io/file.hpp"

namespace hlog::read {

/// A reader on any file. `path` only names it in messages.
Reader open(std::shared_ptr<const io::File> file, const std::string& path,
            const ReadOptions& options = {});

/// Opens a log, and returns what other processes need to open it without reading it.
HLOG_API Bytes snapshot(const std::string& path, const ReadOptions& options);

HLOG_API Reader open_snapshot(std::span<const std::byte> snapshot, const std::string& path,
                              const ReadOptions& options);

}  // namespace hlog::read

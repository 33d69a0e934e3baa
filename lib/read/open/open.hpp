#pragma once

#include <memory>
#include <string>

#include <hlog/reader.hpp>

#include "io/file.hpp"

namespace hlog::read {

/// A reader on any file. `path` only names it in messages.
Reader open(std::shared_ptr<const io::File> file, const std::string& path,
            const ReadOptions& options = {});

}  // namespace hlog::read

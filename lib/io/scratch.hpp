#pragma once

#include <filesystem>
#include <string>

#include <hlog/export.hpp>

#include "io/owner.hpp"

namespace hlog::io {

/// `TMPDIR`, or else /tmp.
std::string temporary_directory();

/// A private directory in `temporary_directory()`, removed with all that it holds.
class HLOG_API ScratchDirectory {
public:
    ScratchDirectory();
    ScratchDirectory(const ScratchDirectory&) = delete;
    ScratchDirectory& operator=(const ScratchDirectory&) = delete;
    ~ScratchDirectory();

    std::filesystem::path operator/(const char* name) const { return path_ + '/' + name; }

private:
    Owner owner_;
    std::string path_;
};

}  // namespace hlog::io

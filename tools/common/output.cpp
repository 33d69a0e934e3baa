#include "common/output.hpp"

#include <cerrno>
#include <cstring>

#include <hlog/error.hpp>

#include "common/progress_line.hpp"

namespace hlog::tool {

Output::Output(const std::filesystem::path& path)
    : name_(path), file_(std::fopen(path.c_str(), "wb"), std::fclose) {
    if (!file_) {
        fail();
    }
}

void Output::flush() {
    ProgressLine::erase();
    std::fwrite(buffer_.data(), 1, buffer_.size(), file_.get());
    buffer_.clear();
    if (std::ferror(file_.get()) != 0 || std::fflush(file_.get()) != 0) {
        fail();
    }
}

void Output::close() {
    flush();
    if (file_.get_deleter()(file_.release()) != 0) {
        fail();
    }
}

void Output::fail() const {
    const int cause = errno;
    const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    throw Error(full ? ErrorCode::no_space : ErrorCode::io,
                fmt::format("cannot write {}: {}", name_, std::strerror(cause)));
}

}  // namespace hlog::tool

#include "convert/support.hpp"

#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include <hlog/limits.hpp>

namespace hlog::convert {

std::string in_quotes(std::string_view text) {
    std::string shown(text.substr(0, limits::name_bytes));
    std::replace(shown.begin(), shown.end(), '\0', '?');  // A message ends at its first NUL.
    return "'" + shown + (text.size() > shown.size() ? "...'" : "'");
}

void refuse_field(const std::string& name, const std::string& problem) {
    raise(ErrorCode::unsupported, "field " + in_quotes(name) + " " + problem);
}

std::uint64_t input_bytes(const std::filesystem::path& path) {
    std::error_code cause;
    const std::uint64_t bytes = std::filesystem::file_size(path, cause);
    if (!cause && ::access(path.c_str(), R_OK) != 0) {
        cause.assign(errno, std::generic_category());
    }
    if (cause) {
        const bool missing = cause == std::errc::no_such_file_or_directory;
        const bool special = cause == std::errc::not_supported;
        raise(missing ? ErrorCode::not_found : ErrorCode::io,
              "cannot read " + path.string() + ": " +
                  (special ? "it is not a regular file" : cause.message()));
    }
    return bytes;
}

std::string first_bytes(const std::filesystem::path& path) {
    std::string start(std::size_t{64} << 10, '\0');
    std::ifstream file(path, std::ios::binary);
    start.resize(file.read(start.data(), std::ssize(start)).gcount());
    return start;
}

bool has_ending(const std::filesystem::path& path, std::string_view ending) {
    const std::string& name = path.native();
    return name.size() >= ending.size() &&
           ::strncasecmp(&name[name.size() - ending.size()], ending.data(), ending.size()) == 0;
}

void fail_with_errno() {
    const int cause = errno;
    const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    raise(full ? ErrorCode::no_space : ErrorCode::io, std::strerror(cause));
}

}  // namespace hlog::convert

#include "convert/gzip.hpp"

#include <zlib.h>

#include <memory>
#include <string>

#include "convert/support.hpp"
#include "model/task.hpp"

namespace hlog::convert {

namespace {

using GzipFile = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

/// zlib reads a file as it is, packed or not, and writes it as `mode` says.
void copy(const std::filesystem::path& from, const std::filesystem::path& to, const char* mode,
          std::string_view magic) {
    const GzipFile in(gzopen(from.c_str(), "rb"), gzclose);
    GzipFile out(gzopen(to.c_str(), mode), gzclose);
    if (!in || !out) {
        fail_with_errno();
    }
    std::string piece(std::size_t{1} << 20, '\0');
    // The status is taken after each read, since from zlib 1.3.2 the next one clears it.
    int status = Z_OK;
    for (; status == Z_OK; magic = {}) {
        Task::poll();
        const int bytes = gzread(in.get(), piece.data(), piece.size());
        gzerror(in.get(), &status);
        if (bytes <= 0) {
            break;
        }
        if (!piece.starts_with(magic)) {
            raise(ErrorCode::not_a_log, "what it unpacks to is not ", magic,
                  "; gunzip a file of any other format first");
        }
        if (gzwrite(out.get(), piece.data(), bytes) != bytes) {
            fail_with_errno();
        }
    }
    if (status != Z_OK) {
        raise(ErrorCode::not_a_log, status == Z_BUF_ERROR
                                        ? "its gzip stream is cut off; copy it again"
                                        : "its gzip stream is corrupt; copy it again");
    }
    if (gzclose(out.release()) != Z_OK) {
        fail_with_errno();
    }
}

}  // namespace

void gunzip(const std::filesystem::path& from, const std::filesystem::path& to,
            std::string_view magic) {
    with_context("unpacking to " + to.string(), [&] { copy(from, to, "wbT", magic); });
}

void gzip(const std::filesystem::path& from, const std::filesystem::path& to) {
    copy(from, to, "wb", {});
}

}  // namespace hlog::convert

#include <cstring>
#include <utility>

#include <hlog/convert.hpp>

#include "convert/gzip.hpp"
#include "convert/mcpl_file.hpp"
#include "convert/mcpl_header.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

/// Owns what a `mcpl_file_t` points to.
using McplFile = std::unique_ptr<void, void (*)(void*)>;

/// A packed file is read from an unpacked copy, which has no name once it is open.
McplFile open_file(const std::filesystem::path& path) {
    std::optional<io::ScratchDirectory> scratch;
    std::filesystem::path plain = path;
    if (first_bytes(path).starts_with(gzip_magic) || path.extension() == ".gz") {
        plain = scratch.emplace() / "unpacked.mcpl";
        gunzip(path, plain, "MCPL");
    }
    require_whole_mcpl(plain);
    make_mcpl_throw();
    return {mcpl_open_file(plain.c_str()).internal, [](void* file) { mcpl_close_file({file}); }};
}

class McplTable : public Table {
public:
    McplTable(Description description, McplFile file)
        : Table(std::move(description)), file_(std::move(file)) {}

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        with_context(description().name, [&] {
            mcpl_seek({file_.get()}, first);
            for (std::size_t row = 0; row < count; ++row) {
                std::memcpy(out + row * sizeof(mcpl_particle_t), mcpl_read({file_.get()}),
                            sizeof(mcpl_particle_t));
            }
        });
    }

    McplFile file_;
};

}  // namespace

std::unique_ptr<Table> open_mcpl(const std::filesystem::path& path) {
    input_bytes(path);
    return with_context(path.string(), [&] {
        McplFile file = open_file(path);
        Description description{path.string(), mcpl_schema(), mcpl_hdr_nparticles({file.get()})};
        read_mcpl_header({file.get()}, description);
        return std::make_unique<McplTable>(std::move(description), std::move(file));
    });
}

}  // namespace hlog::convert

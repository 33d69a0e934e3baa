// Stands in for the formats that this build does without.

#include <hlog/convert.hpp>

#include "convert/export.hpp"
#include "model/message.hpp"

namespace hlog::convert {

namespace {

[[maybe_unused]] [[noreturn]] void left_out(const std::string& feature) {
    raise(ErrorCode::unsupported, "this build of hlog has no " + feature +
                                      " support; configure it with -D" + feature + "=enabled");
}

}  // namespace

#ifndef HLOG_WITH_HDF5
std::unique_ptr<Table> open_hdf5(const std::filesystem::path& /*path*/,
                                 const std::string& /*dataset*/) {
    left_out("hdf5");
}

void write_hdf5(Export& /*job*/, const std::filesystem::path& /*path*/) {
    left_out("hdf5");
}

void write_openmc_source(Export& /*job*/, const std::filesystem::path& /*path*/) {
    left_out("hdf5");
}

std::vector<std::string> hdf5_tables(const std::filesystem::path& /*path*/) {
    left_out("hdf5");
}
#endif

#ifndef HLOG_WITH_MCPL
std::unique_ptr<Table> open_mcpl(const std::filesystem::path& /*path*/) {
    left_out("mcpl");
}

void write_mcpl(Export& /*job*/, const std::filesystem::path& /*path*/) {
    left_out("mcpl");
}
#endif

}  // namespace hlog::convert

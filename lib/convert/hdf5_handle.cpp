#include "convert/hdf5_handle.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "convert/support.hpp"

namespace hlog::convert::h5 {

namespace {

std::string library_version() {
    unsigned major = 0;
    unsigned minor = 0;
    unsigned release = 0;
    H5get_libversion(&major, &minor, &release);
    return "HDF5 " + std::to_string(major) + "." + std::to_string(minor) + "." +
           std::to_string(release);
}

}  // namespace

void fail_for_filter(const std::string& filter) {
    raise(ErrorCode::unsupported, "its data is packed with a filter that this ", library_version(),
          " lacks (", filter,
          "); install the filter's plugin and set HDF5_PLUGIN_PATH to its folder, or save the data "
          "again with gzip, as with h5py's compression=\"gzip\"");
}

void fail() {
    std::string causes;
    const auto add = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
        // The innermost says what happened; the one above it, what was being done.
        if (error->desc != nullptr &&
            (depth < 2 || std::strstr(error->desc, "required filter") != nullptr)) {
            static_cast<std::string*>(text)->insert(0, std::string(": ") + error->desc);
        }
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, add, &causes);
    // The system's own words say more than HDF5's page of offsets around them.
    if (const std::size_t at = causes.rfind(", errno = "); at != std::string::npos) {
        errno = static_cast<int>(std::strtol(&causes[causes.find('=', at) + 1], nullptr, 10));
        if (errno == EWOULDBLOCK) {
            raise(ErrorCode::busy, "another program has it open; close it there");
        }
        fail_with_errno();
    }
    if (const std::size_t at = causes.find("required filter"); at != std::string::npos) {
        fail_for_filter(causes.substr(at, causes.find(": ", at) - at));
    }
    // Each structure in a file has a version, and HDF5 has no error code for one that it lacks.
    for (const char* sign : {"bad version", "wrong version", "version number", "unknown message"}) {
        if (causes.find(sign) != std::string::npos) {
            raise(ErrorCode::unsupported,
                  "too new for this " + library_version() + ", or damaged" + causes +
                      "; save it in an older format, or build hlog with a newer HDF5");
        }
    }
    raise(ErrorCode::io, "HDF5" + causes);
}

}  // namespace hlog::convert::h5

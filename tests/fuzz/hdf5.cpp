// Any lines as the layout of a sound HDF5 file: either a named error, or rows that do not depend on
// how they are read. Damage to the file itself is for HDF5's own fuzzers.
//
//     n PATH 1 2 3       a data set of integers      N PATH NAME 1 2    an attribute of integers
//     t PATH a b         a text, with NULs between   T PATH NAME a      an attribute of text
//     c PATH 1 2 3       a compound data set

#include <hdf5.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include <hlog/convert.hpp>

#include "io/scratch.hpp"

namespace {

/// What HDF5 refuses is left out.
void add_line(hid_t file, const std::string& line) {
    std::istringstream words(line);
    char kind = 0;
    std::string path;
    std::string name;
    words >> kind >> path;
    const bool is_attribute = kind == 'N' || kind == 'T';
    const bool is_text = kind == 't' || kind == 'T';
    if (is_attribute) {
        words >> name;
    }
    std::string text;
    for (std::string word; is_text && words >> word;) {
        text += word + '\0';
    }
    std::vector<std::int64_t> numbers(std::istream_iterator<std::int64_t>(words), {});
    const hsize_t count = numbers.size();
    numbers.push_back(0);
    const void* const values = is_text ? static_cast<const void*>(text.c_str()) : numbers.data();

    const hid_t type = kind == 'c' ? H5Tcreate(H5T_COMPOUND, sizeof(std::int64_t))
                                   : H5Tcopy(is_text ? H5T_C_S1 : H5T_NATIVE_INT64);
    if (kind == 'c') {
        H5Tinsert(type, "E", 0, H5T_NATIVE_INT64);
    } else if (is_text) {
        H5Tset_size(type, text.size());
    }
    const hid_t space = is_text ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, &count, nullptr);
    const hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    const hid_t object =
        is_attribute ? H5Oopen(file, path.c_str(), H5P_DEFAULT)
                     : H5Dcreate2(file, path.c_str(), type, space, links, H5P_DEFAULT, H5P_DEFAULT);
    if (is_attribute) {
        const hid_t attribute =
            H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT);
        H5Awrite(attribute, type, values);
        H5Aclose(attribute);
    } else {
        H5Dwrite(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    }
    for (const hid_t id : {object, links, space, type}) {
        H5Idec_ref(id);
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const hlog::io::ScratchDirectory scratch;
    const std::filesystem::path path = scratch / "fuzz.h5";
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    if (file < 0) {
        std::abort();  // The last run left a handle open.
    }
    std::istringstream lines(std::string(data, data + size));
    for (std::string line; std::getline(lines, line);) {
        add_line(file, line);
    }
    H5Fclose(file);
    try {
        const auto table = hlog::convert::open_hdf5(path);
        const std::size_t row_bytes = table->schema().record_bytes();
        hlog::Bytes whole(table->rows() * row_bytes);
        table->read(0, whole);
        hlog::Bytes singly(whole.size(), std::byte{0xa5});
        for (std::uint64_t row = table->rows(); row-- > 0;) {
            table->read(row, std::span(singly).subspan(row * row_bytes, row_bytes));
        }
        if (singly != whole) {
            std::abort();
        }
    } catch (const hlog::Error& error) {
        if (std::string_view(error.what()).find("fuzz.h5") == std::string_view::npos) {
            std::abort();
        }
    }
    return 0;
}

// Any bytes as a .npy file: either a named error, or rows that do not depend on how they are read.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

#include <hlog/convert.hpp>

namespace {

void read_rows(const std::string& file) try {
    auto table = hlog::convert::open_npy(std::make_unique<std::istringstream>(file), "fuzz.npy");
    const std::size_t row_bytes = table->schema().record_bytes();
    hlog::Bytes whole(table->rows() * row_bytes);
    table->read(0, whole);
    hlog::Bytes pieces(whole.size(), std::byte{0xa5});
    for (std::uint64_t row = 0, count = 1; row < table->rows(); row += count++) {
        const std::size_t rows = std::min(count, table->rows() - row);
        table->read(row, std::span(pieces).subspan(row * row_bytes, rows * row_bytes));
    }
    if (pieces != whole) {
        std::abort();
    }
    const std::string first_field = table->schema().fields()[0].name;
    hlog::convert::keys_ascend(*hlog::convert::with_key(std::move(table), first_field));
} catch (const hlog::Error& error) {
    if (!std::string_view(error.what()).starts_with("fuzz.npy: ")) {
        std::abort();
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string input(data, data + size);
    // Most changes to a header alter its length. So an input that is only a line and data gets the
    // magic and the right length put before it.
    const std::size_t line = std::min(input.find('\n'), size);
    if (input.starts_with('{') && line <= UINT16_MAX) {
        const std::string prefix{'\x93', 'N', 'U', 'M',        'P',
                                 'Y',    1,   0,   char(line), char(line >> 8)};
        read_rows(prefix + input);
    } else {
        read_rows(input);
    }
    return 0;
}

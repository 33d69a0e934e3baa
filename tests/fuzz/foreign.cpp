// Any bytes as the start of a file that comes in through Python: the advice is one printable line.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "convert/foreign_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    hlog::convert::refuse_foreign_file("fuzz.csv", std::string(data, data + size));
    return 0;
} catch (const hlog::convert::ForeignFile& file) {
    if (!std::ranges::all_of(file.advice("out.hlog", {}),
                             [](char letter) { return letter >= ' ' && letter <= '~'; })) {
        std::abort();
    }
    return 0;
}

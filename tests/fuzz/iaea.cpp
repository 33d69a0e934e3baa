// Any bytes as an IAEA header and its data.

#include <cstddef>
#include <cstdint>

#include "phase_space.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    read_pair(std::string(data, data + size));
    return 0;
}

// Any bytes as a TOPAS header and its data, in text or binary.

#include <cstddef>
#include <cstdint>

#include "phase_space.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    read_pair(std::string(data, data + size));
    return 0;
}

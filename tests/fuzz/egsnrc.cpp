// Any bytes as an EGSnrc phase space.

#include <cstddef>
#include <cstdint>

#include "phase_space.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    read_phase_space(std::nullopt, std::string(data, data + size));
    return 0;
}

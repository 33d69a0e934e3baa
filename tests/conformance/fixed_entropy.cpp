// Takes the place of libstdc++'s random device and wall clock, so that a program which links it
// gives its logs the same file ID and times on every machine.

#include <chrono>
#include <random>

std::random_device::result_type std::random_device::_M_getval() {
    static result_type state = 0;
    return state += 0x9e3779b9U;
}

std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
    return time_point(nanoseconds(0x0102030405060708));
}

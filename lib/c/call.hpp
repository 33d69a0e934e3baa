#pragma once

/// What every function of the C interface does: check its arguments, and let no exception out.

#include <algorithm>
#include <cstring>
#include <span>

#include <hlog/hlog.h>

#include "model/message.hpp"

namespace hlog::c {

/// Keeps the message of the exception in flight for `hlog_message`, and returns its status.
hlog_status current_failure() noexcept;

[[noreturn]] void refuse(const char* argument, const char* fault);

template <class Body>
hlog_status call(Body&& body) noexcept {
    try {
        body();
        return HLOG_OK;
    } catch (...) {
        return current_failure();
    }
}

template <class T>
T* required(T* pointer, const char* argument) {
    if (pointer == nullptr) [[unlikely]] {
        refuse(argument, "is null");
    }
    return pointer;
}

/// Null is an array of nothing.
template <class T>
std::span<T> array(T* first, std::size_t count, const char* argument) {
    return {count == 0 ? first : required(first, argument), count};
}

/// Clears the place for a new handle, so that it can be freed after a failure too.
template <class Handle>
Handle*& cleared(Handle** place, const char* argument) {
    return *required(place, argument) = nullptr;
}

/// The C++ enumerator with the number of `value`, which in C may be any int.
template <class Enum, class CEnum>
Enum enumerator(const CEnum& value, Enum last, const char* argument) {
    unsigned number = 0;
    static_assert(sizeof(number) == sizeof(value));
    std::memcpy(&number, &value, sizeof(number));
    if (number > static_cast<unsigned>(last)) {
        refuse(argument, "is none of its enumerators");
    }
    return static_cast<Enum>(number);
}

/// Reads a struct that starts with its size, and that had `first_size` bytes when it was first
/// released. Members that the caller's header lacks keep their values in `defaults`. A later
/// header's struct is fine while it leaves what this version does not know at zero.
template <class T>
T with_defaults(const T& given, T defaults, std::size_t first_size, const char* argument) {
    constexpr std::size_t largest = 4096;
    if (given.size < first_size || given.size > largest) {
        refuse(argument, "did not start from its HLOG_..._INIT value");
    }
    const std::size_t known = std::min(given.size, sizeof(T));
    const auto* bytes = reinterpret_cast<const unsigned char*>(&given);
    if (std::any_of(bytes + known, bytes + given.size, [](auto byte) { return byte != 0; })) {
        raise(ErrorCode::unsupported, "'", argument,
              "' sets a member that hlog " HLOG_VERSION " lacks; use a newer library");
    }
    std::memcpy(&defaults, bytes, known);
    return defaults;
}

}  // namespace hlog::c

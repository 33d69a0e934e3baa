#include <algorithm>
#include <array>

#include <hlog/info.hpp>
#include <hlog/options.hpp>
#include <hlog/schema.hpp>

#include "model/message.hpp"

namespace hlog {
namespace {

using Choices = std::array<const char*, 3>;

constexpr Choices allocator_names{"fetch-add", "rma", "shared-pointer"};
constexpr Choices compression_names{"none", "fast", "small"};
constexpr Choices io_names{"blocking", "background", "direct"};

template <class Enum>
Enum parse_choice(const char* what, const Choices& names, std::string_view name) {
    const auto* const found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) {
        raise(ErrorCode::invalid_argument, "there is no ", what, " '", name, "'; use ", names[0],
              ", ", names[1], " or ", names[2]);
    }
    return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view to_string(Type type) {
    static constexpr std::array names{"int8",    "int16",  "int32",    "int64",   "uint8",
                                      "uint16",  "uint32", "uint64",   "float32", "float64",
                                      "boolean", "text",   "structure"};
    return names.at(static_cast<std::size_t>(type) - 1);
}

std::string_view to_string(State state) {
    static constexpr std::array names{"closed", "unclosed", "damaged"};
    return names.at(static_cast<std::size_t>(state));
}

std::string_view to_string(AllocatorKind allocator) {
    return allocator_names.at(static_cast<std::size_t>(allocator));
}

AllocatorKind parse_allocator(std::string_view name) {
    return parse_choice<AllocatorKind>("allocator", allocator_names, name);
}

std::string_view to_string(Compression compression) {
    return compression_names.at(static_cast<std::size_t>(compression));
}

Compression parse_compression(std::string_view name) {
    return parse_choice<Compression>("compression", compression_names, name);
}

std::string_view to_string(Io io) {
    return io_names.at(static_cast<std::size_t>(io));
}

Io parse_io(std::string_view name) {
    return parse_choice<Io>("io", io_names, name);
}

}  // namespace hlog

#include <array>

#include <hlog/info.hpp>
#include <hlog/options.hpp>
#include <hlog/schema.hpp>

#include "model/message.hpp"

namespace hlog {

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
    static constexpr std::array names{"fetch-add", "rma", "shared-pointer"};
    return names.at(static_cast<std::size_t>(allocator));
}

AllocatorKind parse_allocator(std::string_view name) {
    for (const auto allocator :
         {AllocatorKind::fetch_add, AllocatorKind::rma, AllocatorKind::shared_pointer}) {
        if (name == to_string(allocator)) {
            return allocator;
        }
    }
    raise(ErrorCode::invalid_argument, "there is no allocator '", name,
          "'; use fetch-add, rma or shared-pointer");
}

}  // namespace hlog

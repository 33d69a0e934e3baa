#include <hlog/attributes.hpp>

#include <bit>

#include "format/bytes.hpp"

namespace hlog {
namespace {

/// "\x89" "ARRAY\n", and a byte with the attribute type of the numbers.
constexpr std::uint64_t array_tag(std::uint64_t type) {
    return 0x000A594152524189 | type << 56;
}

template <class Number>
std::vector<Number> decode_numbers(format::Decoder in) {
    std::vector<Number> numbers(in.rest().size() / sizeof(Number));
    for (Number& number : numbers) {
        number = std::bit_cast<Number>(in.u64());
    }
    return numbers;
}

}  // namespace

Attribute array_attribute(const NumberArray& numbers) {
    format::Encoder out;
    out.u64(array_tag(numbers.index() + 1));
    std::visit(
        [&out](const auto& all) {
            for (const auto number : all) {
                out.u64(std::bit_cast<std::uint64_t>(number));
            }
        },
        numbers);
    return std::move(out.bytes);
}

std::optional<NumberArray> array_in(const Attribute& attribute) {
    const auto* const bytes = std::get_if<Bytes>(&attribute);
    if (bytes == nullptr || bytes->empty() || bytes->size() % sizeof(std::uint64_t) != 0) {
        return std::nullopt;
    }
    format::Decoder in(*bytes);
    switch (in.u64()) {
        case array_tag(1):
            return decode_numbers<std::int64_t>(in);
        case array_tag(2):
            return decode_numbers<std::uint64_t>(in);
        case array_tag(3):
            return decode_numbers<double>(in);
        default:
            return std::nullopt;
    }
}

}  // namespace hlog

#include "convert/npy_dtype.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <string_view>
#include <utility>

#include <hlog/limits.hpp>

#include "convert/support.hpp"

namespace hlog::convert {

namespace {

using Kind = Literal::Kind;
using Coding = NpyType::Coding;

[[noreturn]] void malformed(const std::string& problem) {
    raise(ErrorCode::not_a_log, "its .npy header is malformed: " + problem);
}

/// `count` things of `each` bytes, which must fit in a record.
std::size_t record_part(std::uint64_t count, std::uint64_t each, const std::string& path) {
    if (count == 0 || each == 0) {
        refuse_field(path, "has no bytes, which a log cannot hold; drop it");
    }
    if (count > limits::record_bytes / each) {
        raise(ErrorCode::limit,
              "field " + in_quotes(path) + " takes a record past the limit of 1 MiB");
    }
    return count * each;
}

void add_dimensions(NpyType& type, const std::vector<std::uint64_t>& outer,
                    const std::string& path) {
    for (const std::uint64_t extent : outer) {
        type.elements = record_part(extent, type.elements * type.bytes, path) / type.bytes;
    }
    type.field.shape.insert(type.field.shape.begin(), outer.begin(), outer.end());
}

NpyType number(Type type, std::size_t bytes, bool swapped) {
    return {.field = {.type = type}, .swapped = swapped && bytes > 1, .bytes = bytes};
}

NpyType integer(Type smallest, std::size_t bytes, bool swapped) {
    const int type = static_cast<int>(smallest) + std::countr_zero(bytes);
    return number(static_cast<Type>(type), bytes, swapped);
}

NpyType real(std::size_t bytes, bool swapped) {
    NpyType type = number(bytes == 8 ? Type::float64 : Type::float32, bytes, swapped);
    type.coding = bytes == 2 ? Coding::half : Coding::plain;
    return type;
}

NpyType empty_structure() {
    return {.field = {.type = Type::structure}, .coding = Coding::structure};
}

void add_member(NpyType& structure, const std::string& name, NpyType member) {
    member.field.name = name;
    member.offset = structure.bytes;
    structure.bytes += member.bytes * member.elements;
    structure.members.push_back(std::move(member));
}

/// A type string: the byte order, a letter, a size and perhaps a unit, as in "<f8" or ">M8[ns]".
NpyType parse_code(const std::string& code, const std::string& path) {
    const std::size_t at = code.find_first_of("<>|=") == 0 ? 1 : 0;
    const char letter = code[at];
    const bool swapped = code[0] == (std::endian::native == std::endian::little ? '>' : '<');
    const char* end = code.data() + code.size();
    std::uint64_t size = 0;
    const auto [rest, bad_size] =
        std::from_chars(code.data() + std::min(at + 1, code.size()), end, size);
    const std::string_view unit(rest, end - rest);
    const bool sized = bad_size == std::errc{} && unit.empty();
    const bool word_sized = sized && std::has_single_bit(size) && size <= 8;

    if ((letter == 'i' || letter == 'u') && word_sized) {
        return integer(letter == 'i' ? Type::int8 : Type::uint8, size, swapped);
    }
    if (letter == 'f' && word_sized && size > 1) {
        return real(size, swapped);
    }
    if (letter == 'b' && sized && size == 1) {
        return {.field = {.type = Type::boolean}, .coding = Coding::boolean, .bytes = 1};
    }
    if (letter == 'c' && sized && (size == 8 || size == 16)) {
        NpyType type = empty_structure();
        add_member(type, "real", real(size / 2, swapped));
        add_member(type, "imag", real(size / 2, swapped));
        return type;
    }
    if ((letter == 'S' || letter == 'U') && sized) {
        // A character takes 4 bytes in NumPy, and at most 4 in UTF-8.
        const std::size_t bytes = record_part(size, letter == 'U' ? 4 : 1, path);
        return {.field = {.type = Type::text, .size = bytes},
                .coding = letter == 'U' ? Coding::ucs4 : Coding::plain,
                .swapped = letter == 'U' && swapped,
                .bytes = bytes};
    }
    if (letter == 'V' && sized) {
        NpyType type = number(Type::uint8, 1, false);
        add_dimensions(type, {size}, path);
        return type;
    }
    const bool bracketed = unit.size() > 2 && unit.front() == '[' && unit.back() == ']';
    if ((letter == 'M' || letter == 'm') && size == 8 && (sized || bracketed)) {
        NpyType type = number(Type::int64, 8, swapped);
        if (bracketed) {
            type.field.unit = unit.substr(1, unit.size() - 2);
            type.field.unit += letter == 'M' ? " since 1970" : "";
        }
        return type;
    }
    if (letter == 'O') {
        refuse_field(path, "holds Python objects; give it a type of fixed size with astype");
    }
    if ((letter == 'f' || letter == 'c') && sized && size > 8) {
        refuse_field(path,
                     "is a long double, which a log cannot hold without rounding; convert "
                     "it to 64 bits with astype");
    }
    refuse_field(path, "has the unknown type " + in_quotes(code));
}

NpyType parse_type(const Literal& descr, const std::string& path);

/// Entries are (name, type) or (name, type, shape). A name may be (title, name).
NpyType parse_structure(const Literal& list, const std::string& prefix) {
    NpyType structure = empty_structure();
    for (const Literal& entry : list.items) {
        const std::vector<Literal>& parts = entry.items;
        if (entry.kind == Kind::dict || parts.size() < 2 || parts.size() > 3) {
            malformed("a field is not (name, type) or (name, type, shape)");
        }
        const Literal& name = parts[0].items.size() == 2 ? parts[0].items[1] : parts[0];
        if (name.kind != Kind::string) {
            malformed("a field's name is not a string");
        }
        const std::string path = prefix + name.text.substr(0, limits::name_bytes + 1);
        NpyType member = parse_type(parts[1], path);
        if (parts.size() == 3) {
            add_dimensions(member, parse_npy_shape(parts[2]), path);
        }
        if (name.text.empty() && parts[1].text.starts_with("|V")) {
            structure.bytes += member.elements;  // Padding.
        } else {
            add_member(structure, name.text, std::move(member));
        }
        record_part(1, structure.bytes, path);
    }
    return structure;
}

NpyType parse_type(const Literal& descr, const std::string& path) {
    if (descr.kind == Kind::string) {
        return parse_code(descr.text, path);
    }
    if (descr.kind == Kind::list) {
        NpyType structure = parse_structure(descr, path + ".");
        record_part(structure.members.size(), 1, path);
        return structure;
    }
    if (descr.kind != Kind::tuple || descr.items.size() != 2) {
        malformed("field " + in_quotes(path) + " has no type");
    }
    // (type, shape), or (type, metadata) as arrays from h5py have it.
    NpyType type = parse_type(descr.items[0], path);
    if (descr.items[1].kind != Kind::dict) {
        add_dimensions(type, parse_npy_shape(descr.items[1]), path);
    }
    return type;
}

std::vector<Field> fields_of(const NpyType& structure) {
    std::vector<Field> fields;
    for (const NpyType& member : structure.members) {
        fields.push_back(member.field);
        fields.back().fields = fields_of(member);
    }
    return fields;
}

}  // namespace

std::vector<std::uint64_t> parse_npy_shape(const Literal& shape) {
    const auto extent = [](const Literal& word) {
        // Python 2 wrote an L after a long.
        const auto value = parse_number<std::uint64_t>(
            word.text.substr(0, word.text.size() - (word.text.ends_with('L') ? 1 : 0)));
        if (word.kind != Kind::word || !value) {
            malformed("a shape is not made of whole numbers below 2^64");
        }
        return *value;
    };
    if (shape.kind != Kind::tuple) {
        return {extent(shape)};
    }
    if (shape.items.size() > 2 * limits::nesting) {
        malformed("a shape has more dimensions than NumPy allows");
    }
    std::vector<std::uint64_t> extents(shape.items.size());
    std::transform(shape.items.begin(), shape.items.end(), extents.begin(), extent);
    return extents;
}

NpyType NpyType::parse(const Literal& descr, const std::vector<std::uint64_t>& plain_shape) {
    if (descr.kind == Kind::list) {
        return parse_structure(descr, "");
    }
    const std::string name = "value";
    NpyType value = parse_type(descr, name);
    add_dimensions(value, plain_shape, name);
    NpyType structure = empty_structure();
    add_member(structure, name, std::move(value));
    return structure;
}

Schema NpyType::schema() const {
    return Schema(fields_of(*this));
}

}  // namespace hlog::convert

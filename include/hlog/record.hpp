#pragma once

/// Describes a C++ struct to hlog. Put one function beside the struct:
///
///     inline auto hlog_describe(hlog::Tag<Hit>) {
///         return hlog::record(hlog::key("history", &Hit::history),
///                             hlog::field("energy", &Hit::energy, "MeV"));
///     }
///
/// A member may be an integer, float, double, bool, enum, `char` array (text), a described
/// struct, or a C array or `std::array` of these. An enum gets names in the same way:
///
///     inline auto hlog_describe(hlog::Tag<Kind>) {
///         return hlog::enumeration<Kind>({{"neutron", Kind::neutron}, {"photon", Kind::photon}});
///     }

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <new>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <hlog/schema.hpp>

namespace hlog {

/// Selects the `hlog_describe` overload for `T`.
template <class T>
struct Tag {};

namespace detail {

template <class Owner, class M>
struct Member {
    std::string_view name;
    M Owner::*pointer;
    std::string_view unit;
    bool key;
};

template <class T>
concept Described = requires {
    hlog_describe(Tag<T>{});
};

template <class T>
struct ArrayOf {
    using Element = void;
};
template <class T, std::size_t N>
struct ArrayOf<T[N]> {
    using Element = T;
    static constexpr std::size_t size = N;
};
template <class T, std::size_t N>
struct ArrayOf<std::array<T, N>> : ArrayOf<T[N]> {};

template <class T>
inline constexpr bool is_array = !std::is_void_v<typename ArrayOf<T>::Element>;
template <class T>
inline constexpr bool is_text =
    std::is_same_v<T, char> || std::is_same_v<typename ArrayOf<T>::Element, char>;

template <class T>
constexpr Type type_of() {
    if constexpr (std::is_enum_v<T>) {
        return type_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return Type::boolean;
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        constexpr Type smallest = std::is_signed_v<T> ? Type::int8 : Type::uint8;
        return static_cast<Type>(static_cast<int>(smallest) + std::countr_zero(sizeof(T)));
    } else {
        static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                      "hlog: a field must be an integer, float, double, bool, enum, char array, "
                      "fixed array, or a struct that has hlog_describe(hlog::Tag<T>)");
        return sizeof(T) == 4 ? Type::float32 : Type::float64;
    }
}

template <class T>
void describe(Field& field);

template <class T, class Owner, class M>
Field describe_member(const T& sample, const Member<Owner, M>& member) {
    Field field{.name = std::string(member.name), .unit = std::string(member.unit)};
    describe<std::remove_cv_t<M>>(field);
    for (Field& nested : field.fields) {
        nested.key = false;
    }
    field.key = member.key;
    field.offset =
        static_cast<std::size_t>(reinterpret_cast<const char*>(&(sample.*member.pointer)) -
                                 reinterpret_cast<const char*>(&sample));
    return field;
}

template <class T>
void describe(Field& field) {
    if constexpr (is_text<T>) {
        field.type = Type::text;
        field.size = sizeof(T);
        field.padding = TextPadding::terminated;
    } else if constexpr (is_array<T>) {
        field.shape.push_back(ArrayOf<T>::size);
        describe<typename ArrayOf<T>::Element>(field);
    } else if constexpr (std::is_class_v<T> && Described<T>) {
        const auto sample = std::make_unique<T>();
        field.type = Type::structure;
        field.size = sizeof(T);
        std::apply([&](auto... member) { field.fields = {describe_member(*sample, member)...}; },
                   hlog_describe(Tag<T>{}));
    } else {
        field.type = type_of<T>();
        if constexpr (Described<T>) {
            field.enumerators = hlog_describe(Tag<T>{});
        }
    }
}

template <class T>
constexpr std::size_t packed_bytes();

template <class... Owner, class... M>
constexpr std::size_t packed_bytes(Tag<std::tuple<Member<Owner, M>...>> /*members*/) {
    return (packed_bytes<std::remove_cv_t<M>>() + ...);
}

/// What `pack` writes for a `T`.
template <class T>
constexpr std::size_t packed_bytes() {
    if constexpr (is_array<T>) {
        return ArrayOf<T>::size * packed_bytes<typename ArrayOf<T>::Element>();
    } else if constexpr (std::is_class_v<T>) {
        return packed_bytes(Tag<decltype(hlog_describe(Tag<T>{}))>{});
    } else {
        return sizeof(T);
    }
}

/// The bits in which the record's key differs from `id`; none if it has no key.
template <class T>
std::uint64_t key_difference(const T& record, std::uint64_t id) {
    const auto of = [&]<class Owner, class M>(const Member<Owner, M>& member) -> std::uint64_t {
        if constexpr (std::is_integral_v<M> && sizeof(M) == 8) {
            return member.key ? static_cast<std::uint64_t>(record.*member.pointer) ^ id : 0;
        } else {
            return 0;
        }
    };
    return std::apply([&](const auto&... member) { return (of(member) | ...); },
                      hlog_describe(Tag<T>{}));
}

template <class T>
inline constexpr auto member_indices =
    std::make_index_sequence<std::tuple_size_v<decltype(hlog_describe(Tag<T>{}))>>{};

/// This folds to a constant, even where the compiler finds `hlog_describe` too long to inline.
template <class T, std::size_t I>
[[gnu::flatten]] inline auto member_pointer() {
    return std::get<I>(hlog_describe(Tag<T>{})).pointer;
}

/// Writes `value` without padding and returns the end. Once inlined, this is plain stores.
template <class T>
[[gnu::always_inline]] inline std::byte* pack(std::byte* out, const T& value);

template <class T, std::size_t... I>
[[gnu::always_inline]] inline std::byte* pack_members(std::byte* out, const T& value,
                                                      std::index_sequence<I...> /*indices*/) {
    ((out = pack(out, value.*member_pointer<T, I>())), ...);
    return out;
}

template <class T>
inline std::byte* pack(std::byte* out, const T& value) {
    if constexpr (is_text<T>) {
        const void* end = std::memchr(&value, 0, sizeof(T));
        const std::size_t length =
            end == nullptr ? sizeof(T)
                           : static_cast<const char*>(end) - reinterpret_cast<const char*>(&value);
        std::memset(out, 0, sizeof(T));
        std::memcpy(out, &value, length);
        return out + sizeof(T);
    } else if constexpr (is_array<T> &&
                         (sizeof(T) <= 128 || !std::is_scalar_v<typename ArrayOf<T>::Element> ||
                          std::is_same_v<typename ArrayOf<T>::Element, bool>)) {
        // One by one, a short array that was just computed goes from registers to the block.
        for (const auto& element : value) {
            out = pack(out, element);
        }
        return out;
    } else if constexpr (std::is_class_v<T> && !is_array<T>) {
        return pack_members(out, value, member_indices<T>);
    } else if constexpr (std::is_arithmetic_v<T> && sizeof(T) > 1) {
        // Unlike `memcpy`, a typed store lets the compiler join neighbours into one vector.
        struct [[gnu::packed]] Unaligned {
            T value;
        };
        static_assert(alignof(Unaligned) == 1, "hlog: the compiler must support gnu::packed");
        ::new (out) Unaligned{value};
        return out + sizeof(T);
    } else if constexpr (std::is_same_v<T, bool>) {
        // Another language may have stored true as any byte but 0.
        *out = std::byte{*reinterpret_cast<const std::byte*>(&value) != std::byte{0}};
        return out + 1;
    } else {
        std::memcpy(out, &value, sizeof(T));
        return out + sizeof(T);
    }
}

/// Whether `pack` leaves the bytes of a `T` as they are.
template <class T>
constexpr bool is_verbatim() {
    if constexpr (is_array<T>) {
        return is_verbatim<std::remove_cv_t<typename ArrayOf<T>::Element>>();
    } else {
        return std::is_scalar_v<T> && !is_text<T> && !std::is_same_v<T, bool>;
    }
}

/// Packs the members of one record in turn, and copies those that touch as one. Once inlined, the
/// offsets are constants.
struct JoiningPacker {
    std::byte* out;
    const std::byte* record;
    std::size_t begin = 0;  ///< With `end`, the bytes of `record` that are yet to be copied.
    std::size_t end = 0;

    template <class M>
    [[gnu::always_inline]] void add(const M& member) {
        if constexpr (is_verbatim<M>()) {
            const auto offset =
                static_cast<std::size_t>(reinterpret_cast<const std::byte*>(&member) - record);
            if (offset != end) {
                flush();
                begin = offset;
            }
            end = offset + sizeof(M);
        } else {
            flush();
            out = pack(out, member);
        }
    }

    [[gnu::always_inline]] void flush() {
        std::memcpy(out, record + begin, end - begin);
        out += end - begin;
        begin = end;
    }
};

/// As `pack`, with fewer and wider stores, for a record that is not in registers.
template <class T, std::size_t... I>
[[gnu::always_inline]] inline std::byte* pack_from_memory(std::byte* out, const T& record,
                                                          std::index_sequence<I...> /*indices*/) {
    JoiningPacker packer{out, reinterpret_cast<const std::byte*>(&record)};
    (packer.add(record.*member_pointer<T, I>()), ...);
    packer.flush();
    return packer.out;
}

}  // namespace detail

/// A member to store, with its unit if it has one.
template <class Owner, class M>
constexpr auto field(std::string_view name, M Owner::*member, std::string_view unit = {}) {
    return detail::Member<Owner, M>{name, member, unit, false};
}

/// The member that holds the history's ID.
template <class Owner, class M>
constexpr auto key(std::string_view name, M Owner::*member) {
    static_assert(std::is_integral_v<M> && sizeof(M) == 8, "hlog: a key must be a 64-bit integer");
    return detail::Member<Owner, M>{name, member, {}, true};
}

/// The members of a record, in the order in which the file holds them.
template <class... Members>
constexpr auto record(Members... members) {
    return std::tuple<Members...>{members...};
}

/// The names of an enum's values.
template <class Enum>
std::vector<Enumerator> enumeration(
    std::initializer_list<std::pair<std::string_view, Enum>> names) {
    std::vector<Enumerator> enumerators;
    for (const auto& [name, value] : names) {
        enumerators.push_back({std::string(name), static_cast<std::int64_t>(value)});
    }
    return enumerators;
}

/// The run-time schema of a described struct.
template <class T>
Schema schema_of() {
    static_assert(detail::Described<T>,
                  "hlog: define hlog_describe(hlog::Tag<T>) beside the record type");
    static_assert(std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>,
                  "hlog: a record must be trivially copyable and default constructible");
    Field root;
    detail::describe<T>(root);
    return Schema(std::move(root.fields), sizeof(T));
}

}  // namespace hlog

#include "convert/hdf5_types.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <hlog/limits.hpp>

#include "convert/support.hpp"

namespace hlog::convert::h5 {

namespace {

hid_t native(Type type) {
    const hid_t types[] = {H5T_NATIVE_INT8,   H5T_NATIVE_INT16,  H5T_NATIVE_INT32,
                           H5T_NATIVE_INT64,  H5T_NATIVE_UINT8,  H5T_NATIVE_UINT16,
                           H5T_NATIVE_UINT32, H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT,
                           H5T_NATIVE_DOUBLE};
    return types[static_cast<int>(type) - static_cast<int>(Type::int8)];
}

std::string member_name(hid_t type, unsigned index) {
    const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, index),
                                                        H5free_memory);
    if (!name) {
        fail();
    }
    return name.get();
}

Handle array_of(hid_t element, const std::vector<std::uint64_t>& shape) {
    const std::vector<hsize_t> extents(shape.begin(), shape.end());
    return Handle(H5Tarray_create2(element, extents.size(), extents.data()));
}

Type integer_type(hid_t stored, bool with_sign, const std::string& path) {
    const std::size_t bytes = std::bit_ceil(H5Tget_size(stored));
    if (bytes > 8) {
        refuse_field(path, "is an integer of more than 64 bits, which a log cannot hold");
    }
    return static_cast<Type>(static_cast<int>(with_sign ? Type::int8 : Type::uint8) +
                             std::countr_zero(bytes));
}

Type float_type(hid_t stored, const std::string& path) {
    std::size_t position = 0;
    std::size_t exponent_bits = 0;
    std::size_t mantissa_bits = 0;
    check(H5Tget_fields(stored, &position, &position, &exponent_bits, &position, &mantissa_bits));
    if (exponent_bits > 11 || mantissa_bits > 52) {
        refuse_field(path, "is wider than float64, so a log cannot hold it without rounding");
    }
    return exponent_bits <= 8 && mantissa_bits <= 23 ? Type::float32 : Type::float64;
}

// These fill in `field` from a stored type, and return the type to read it as.

Handle read_type(hid_t stored, Field& field, const std::string& path, std::size_t depth);

Handle read_enum(hid_t stored, Field& field, const std::string& path) {
    const Handle base(H5Tget_super(stored));
    field.type = integer_type(base, H5Tget_sign(base) != H5T_SGN_NONE, path);
    const hid_t widest = is_signed(field.type) ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
    for (int index = 0; index < check(H5Tget_nmembers(stored)); ++index) {
        Enumerator& named = field.enumerators.emplace_back(Enumerator{member_name(stored, index)});
        check(H5Tget_member_value(stored, index, &named.value));
        check(H5Tconvert(base, widest, 1, &named.value, nullptr, H5P_DEFAULT));
    }
    std::vector<Enumerator>& names = field.enumerators;
    Handle memory(H5Tcopy(native(field.type)));
    if (H5Tget_size(base) == 1 && names.size() == 2 && names[0].name == "FALSE" &&
        names[0].value == 0 && names[1].name == "TRUE" && names[1].value == 1) {
        field.type = Type::boolean;
        names.clear();
    }
    return memory;
}

Handle read_compound(hid_t stored, Field& field, const std::string& prefix, std::size_t depth) {
    field.type = Type::structure;
    std::vector<Handle> members;
    std::size_t bytes = 0;
    for (int index = 0; index < check(H5Tget_nmembers(stored)); ++index) {
        Field& member = field.fields.emplace_back(Field{.name = member_name(stored, index)});
        const Handle type(H5Tget_member_type(stored, index));
        members.push_back(read_type(type, member, prefix + member.name, depth + 1));
        member.offset = std::exchange(bytes, bytes + H5Tget_size(members.back()));
    }
    Handle memory(H5Tcreate(H5T_COMPOUND, bytes));
    for (std::size_t index = 0; index < members.size(); ++index) {
        const Field& member = field.fields[index];
        check(H5Tinsert(memory, member.name.c_str(), member.offset, members[index]));
    }
    return memory;
}

Handle read_type(hid_t stored, Field& field, const std::string& path, std::size_t depth) {
    const std::size_t bytes = H5Tget_size(stored);
    if (depth > 2 * limits::nesting || bytes > limits::record_bytes) {
        raise(ErrorCode::limit, "field " + in_quotes(path) +
                                    " is past the limit of 1 MiB or of 32 levels of nesting");
    }
    switch (H5Tget_class(stored)) {
        case H5T_INTEGER:
            field.type = integer_type(stored, H5Tget_sign(stored) != H5T_SGN_NONE, path);
            return Handle(H5Tcopy(native(field.type)));
        case H5T_FLOAT:
            field.type = float_type(stored, path);
            return Handle(H5Tcopy(native(field.type)));
        case H5T_BITFIELD:
            field.type = integer_type(stored, false, path);
            return Handle(H5Tget_native_type(stored, H5T_DIR_ASCEND));
        case H5T_OPAQUE:
            field.type = Type::uint8;
            field.shape.push_back(bytes);
            return Handle(H5Tcopy(stored));
        case H5T_ENUM:
            return read_enum(stored, field, path);
        case H5T_COMPOUND:
            return read_compound(stored, field, path + ".", depth);
        case H5T_ARRAY: {
            std::vector<hsize_t> extents(check(H5Tget_array_ndims(stored)));
            check(H5Tget_array_dims2(stored, extents.data()));
            field.shape.insert(field.shape.end(), extents.begin(), extents.end());
            return array_of(read_type(Handle(H5Tget_super(stored)), field, path, depth + 1),
                            {extents.begin(), extents.end()});
        }
        case H5T_STRING: {
            field.type = Type::text;
            field.size = bytes;
            Handle memory(H5Tcopy(stored));
            if (check(H5Tis_variable_str(stored)) == 0) {
                check(H5Tset_strpad(memory, H5T_STR_NULLPAD));
                return memory;
            }
            field.size = sizeof(char*);
            field.padding = TextPadding::terminated;
            memory = Handle(H5Tcopy(H5T_C_S1));
            check(H5Tset_size(memory, H5T_VARIABLE));
            check(H5Tset_cset(memory, H5Tget_cset(stored)));
            return memory;
        }
        case H5T_VLEN:
            refuse_field(path, "has a variable length; a log holds only fields of fixed size");
        default:
            refuse_field(path, "is a reference or of another class that a log cannot hold");
    }
}

const char* c_name(const std::string& name, const Field& field) {
    if (name.find('\0') != std::string::npos) {
        refuse_field(field.name, "has a NUL in a name, which HDF5 cannot hold");
    }
    return name.c_str();
}

Handle enum_of(const Field& field, Type base, const std::vector<Enumerator>& enumerators) {
    Handle type(H5Tenum_create(native(base)));
    std::set<std::int64_t> taken;  // HDF5 allows one name for a value.
    for (const Enumerator& named : enumerators) {
        std::int64_t value = named.value;
        if (taken.insert(value).second) {
            check(H5Tconvert(is_signed(base) ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64, native(base),
                             1, &value, nullptr, H5P_DEFAULT));
            check(H5Tenum_insert(type, c_name(named.name, field), &value));
        }
    }
    return type;
}

Handle compound_of_fields(const std::vector<Field>& fields, std::size_t bytes);

Handle element_of(const Field& field) {
    if (field.type == Type::structure) {
        return compound_of_fields(field.fields, field.size);
    }
    if (field.type == Type::boolean) {
        return enum_of(field, Type::int8, {{"FALSE", 0}, {"TRUE", 1}});
    }
    if (field.type == Type::text) {
        Handle type(H5Tcopy(H5T_C_S1));
        check(H5Tset_size(type, field.size));
        check(H5Tset_strpad(type, H5T_STR_NULLPAD));
        return type;
    }
    return field.enumerators.empty() ? Handle(H5Tcopy(native(field.type)))
                                     : enum_of(field, field.type, field.enumerators);
}

Handle compound_of_fields(const std::vector<Field>& fields, std::size_t bytes) {
    Handle compound(H5Tcreate(H5T_COMPOUND, bytes));
    for (const Field& field : fields) {
        const Handle type =
            field.shape.empty() ? element_of(field) : array_of(element_of(field), field.shape);
        check(H5Tinsert(compound, c_name(field.name, field), field.offset, type));
    }
    return compound;
}

}  // namespace

RowType read_row_type(hid_t compound) {
    Field root;
    Handle memory = read_compound(compound, root, "", 0);
    return {Schema(std::move(root.fields)), std::move(memory)};
}

RowType read_column_type(hid_t element, const std::string& name, std::vector<std::uint64_t> shape) {
    Field field{.name = name, .shape = std::move(shape)};
    Handle memory = read_type(element, field, name, 0);
    return {Schema({field}), std::move(memory)};
}

bool is_text_pointer(const Field& field) {
    return field.padding == TextPadding::terminated;
}

bool has_text_pointer(const std::vector<Field>& fields) {
    return std::ranges::any_of(fields, [](const Field& field) {
        return is_text_pointer(field) || has_text_pointer(field.fields);
    });
}

Handle compound_of(const Schema& schema) {
    return compound_of_fields(schema.fields(), schema.record_bytes());
}

}  // namespace hlog::convert::h5

#pragma once

/// Python's values as hlog's, and back. All of it needs the GIL.

#include <pybind11/pybind11.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/error.hpp>
#include <hlog/schema.hpp>

#include "model/message.hpp"

namespace hlog::python {

namespace py = pybind11;

/// Bytes that are not UTF-8 become lone surrogates, as in file names, and so survive.
inline py::str to_python(std::string_view text) {
    PyObject* decoded =
        PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "surrogateescape");
    if (decoded == nullptr) {
        throw py::error_already_set();
    }
    return py::reinterpret_steal<py::str>(decoded);
}

inline std::string text_of(py::handle text) {
    if (PyUnicode_Check(text.ptr()) == 0) {
        throw py::type_error("expected a str, not " + std::string(py::repr(text)));
    }
    return py::bytes(text.attr("encode")("utf-8", "surrogateescape"));
}

inline py::bytes to_python(const Bytes& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes bytes_of(const py::bytes& bytes) {
    const std::string_view view = bytes;
    const auto* first = reinterpret_cast<const std::byte*>(view.data());
    return {first, first + view.size()};
}

inline py::object to_python(const std::optional<std::uint64_t>& number) {
    return number ? py::object(py::int_(*number)) : py::none();
}

inline std::uint64_t unsigned_of(py::handle number, const char* name) {
    const auto index = py::reinterpret_steal<py::object>(PyNumber_Index(number.ptr()));
    const std::uint64_t value = index ? PyLong_AsUnsignedLongLong(index.ptr()) : 0;
    if (PyErr_Occurred() != nullptr) {
        PyErr_Clear();
        raise(ErrorCode::invalid_argument, std::string("'") + name +
                                               "' must be an integer from 0 to 2**64 - 1, not " +
                                               std::string(py::repr(number)));
    }
    return value;
}

/// A negative number stands for its 64 bits, as in an int64 key.
inline std::uint64_t bits_of(py::handle number, const char* name) {
    const auto index = py::reinterpret_steal<py::object>(PyNumber_Index(number.ptr()));
    const std::int64_t value = index ? PyLong_AsLongLong(index.ptr()) : 0;
    if (PyErr_Occurred() != nullptr) {
        PyErr_Clear();
        return unsigned_of(number, name);
    }
    return static_cast<std::uint64_t>(value);
}

/// The bits of a number that must lie in the range of int64 if `as_signed`, or else of uint64.
inline std::uint64_t exact_bits_of(py::handle number, bool as_signed, const char* name) {
    if (!as_signed) {
        return unsigned_of(number, name);
    }
    const auto index = py::reinterpret_steal<py::object>(PyNumber_Index(number.ptr()));
    const std::int64_t value = index ? PyLong_AsLongLong(index.ptr()) : 0;
    if (PyErr_Occurred() != nullptr) {
        PyErr_Clear();
        raise(ErrorCode::invalid_argument,
              std::string("'") + name + "' must be an integer from -2**63 to 2**63 - 1, not " +
                  std::string(py::repr(number)));
    }
    return static_cast<std::uint64_t>(value);
}

/// `hlog.UInt64`, the int that keeps an attribute unsigned.
inline py::object uint64_class() {
    return py::module_::import("hlog._schema").attr("UInt64");
}

template <class Number>
py::object to_numpy(const std::vector<Number>& numbers) {
    const char* const integer = std::is_signed_v<Number> ? "int64" : "uint64";
    const py::bytearray bytes(reinterpret_cast<const char*>(numbers.data()),
                              numbers.size() * sizeof(Number));
    return py::module_::import("numpy").attr("frombuffer")(
        bytes, std::is_integral_v<Number> ? integer : "float64");
}

template <class Number>
Attribute numbers_attribute(const py::object& array, const char* dtype) {
    const Bytes bytes = bytes_of(array.attr("astype")(dtype).attr("tobytes")());
    std::vector<Number> numbers(bytes.size() / sizeof(Number));
    std::copy(bytes.begin(), bytes.end(), std::as_writable_bytes(std::span(numbers)).begin());
    return array_attribute(std::move(numbers));
}

inline Attribute array_attribute_of(const std::string& name, py::handle value) {
    const py::object array =
        py::module_::import("hlog._values").attr("number_array")(to_python(name), value);
    const std::string kind = text_of(array.attr("dtype").attr("kind"));
    if (kind == "f") {
        return numbers_attribute<double>(array, "float64");
    }
    return kind == "u" ? numbers_attribute<std::uint64_t>(array, "uint64")
                       : numbers_attribute<std::int64_t>(array, "int64");
}

inline py::dict to_python(const Attributes& attributes) {
    py::dict values;
    for (const auto& [name, attribute] : attributes) {
        if (const auto numbers = array_in(attribute)) {
            values[to_python(name)] =
                std::visit([](const auto& all) { return to_numpy(all); }, *numbers);
            continue;
        }
        values[to_python(name)] = std::visit(
            [](const auto& value) -> py::object {
                using Value = std::decay_t<decltype(value)>;
                if constexpr (std::is_same_v<Value, std::uint64_t>) {
                    return uint64_class()(value);
                } else if constexpr (std::is_arithmetic_v<Value>) {
                    return py::cast(value);
                } else {
                    return to_python(value);
                }
            },
            attribute);
    }
    return values;
}

inline Attribute attribute_of(const std::string& name, py::handle value) {
    if (PyUnicode_Check(value.ptr()) != 0) {
        return text_of(value);
    }
    if (py::isinstance<py::bytes>(value)) {
        return bytes_of(py::reinterpret_borrow<py::bytes>(value));
    }
    if (py::isinstance(value, uint64_class()) ||
        py::isinstance(value, py::module_::import("numpy").attr("uint64"))) {
        return unsigned_of(value, name.c_str());
    }
    const py::module_ numbers = py::module_::import("numbers");
    if (py::isinstance(value, numbers.attr("Integral"))) {
        const std::uint64_t bits = bits_of(value, name.c_str());
        return value > py::int_(INT64_MAX) ? Attribute(bits) : static_cast<std::int64_t>(bits);
    }
    if (py::isinstance(value, numbers.attr("Real"))) {
        const double real = PyFloat_AsDouble(value.ptr());
        if (PyErr_Occurred() != nullptr || (std::isinf(real) && !value.equal(py::float_(real)))) {
            PyErr_Clear();
            raise(ErrorCode::invalid_argument,
                  "attribute '" + name + "' is too large for a float64");
        }
        return real;
    }
    return array_attribute_of(name, value);
}

inline Attributes attributes_of(const py::dict& values) {
    Attributes attributes;
    for (const auto& [key, value] : values) {
        const std::string name = text_of(key);
        attributes[name] = attribute_of(name, value);
    }
    return attributes;
}

/// Each field as the arguments of `hlog.Field`.
inline py::list to_python(const std::vector<Field>& fields) {
    py::list described;
    for (const Field& field : fields) {
        py::list shape;
        for (const std::uint64_t extent : field.shape) {
            shape.append(extent);
        }
        py::dict enumerators;
        for (const auto& [name, value] : field.enumerators) {
            enumerators[to_python(name)] =
                is_signed(field.type) ? py::int_(value) : py::int_(std::uint64_t(value));
        }
        described.append(py::make_tuple(to_python(field.name), to_string(field.type), shape,
                                        to_python(field.unit), field.key, enumerators,
                                        to_python(field.fields), field.size, field.offset));
    }
    return described;
}

inline Type type_of(const std::string& name) {
    auto type = Type::int8;
    while (type != Type::structure && to_string(type) != name) {
        type = static_cast<Type>(static_cast<int>(type) + 1);
    }
    return type;
}

/// From a sequence of `hlog.Field`.
inline std::vector<Field> fields_of(py::handle described) {
    std::vector<Field> fields;
    for (const py::handle given : described) {
        Field& field = fields.emplace_back(Field{
            .name = text_of(given.attr("name")),
            .type = type_of(text_of(given.attr("type"))),
            .unit = text_of(given.attr("unit")),
            .key = given.attr("key").cast<bool>(),
            .fields = fields_of(given.attr("fields")),
            .size = unsigned_of(given.attr("size"), "size"),
            .offset = unsigned_of(given.attr("offset"), "offset"),
        });
        for (const py::handle extent : given.attr("shape")) {
            field.shape.push_back(unsigned_of(extent, "shape"));
        }
        for (const auto& [key, value] : py::dict(given.attr("enumerators"))) {
            const std::string name = text_of(key);
            const std::string label = field.name + "." + name;
            const std::uint64_t bits = exact_bits_of(value, is_signed(field.type), label.c_str());
            field.enumerators.push_back({name, static_cast<std::int64_t>(bits)});
        }
    }
    return fields;
}

}  // namespace hlog::python

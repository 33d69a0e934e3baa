#pragma once

/// The arguments that the package hands over as dicts, and the results that several calls share.

#include <cstddef>
#include <exception>
#include <optional>
#include <span>
#include <vector>

#include <hlog/info.hpp>
#include <hlog/precision.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>

#include "python/values.hpp"

namespace hlog::python {

/// The bytes of a contiguous array, which stay put while this lives.
class Memory {
public:
    Memory(py::handle array, int flags) {
        if (PyObject_GetBuffer(array.ptr(), &view_, flags) != 0) {
            throw py::error_already_set();
        }
    }
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;
    ~Memory() { PyBuffer_Release(&view_); }

    [[nodiscard]] std::span<std::byte> bytes() const {
        return {static_cast<std::byte*>(view_.buf), static_cast<std::size_t>(view_.len)};
    }

    template <class T>
    [[nodiscard]] std::span<T> elements() const {
        return {static_cast<T*>(view_.buf), bytes().size() / sizeof(T)};
    }

private:
    Py_buffer view_{};
};

inline std::uint64_t unsigned_in(const py::dict& given, const char* name) {
    return unsigned_of(given[name], name);
}

inline std::optional<std::uint64_t> optional_in(const py::dict& given, const char* name) {
    return given[name].is_none() ? std::nullopt : std::optional(unsigned_in(given, name));
}

inline std::optional<Range> range_in(const py::dict& given, const char* name,
                                     decltype(bits_of) number_of) {
    if (given[name].is_none()) {
        return std::nullopt;
    }
    const py::tuple ends = given[name];
    return Range{number_of(ends[0], name), number_of(ends[1], name)};
}

inline Precision precision_in(const py::dict& given, const char* argument = "precision") {
    if (!py::isinstance<py::dict>(given[argument])) {
        return parse_precision(text_of(given[argument]));
    }
    Precision precision;
    for (const auto& [name, bits] : py::dict(given[argument])) {
        precision.bits[text_of(name)] = static_cast<int>(unsigned_of(bits, argument));
    }
    return precision;
}

inline std::vector<std::string> texts_of(py::handle given) {
    std::vector<std::string> texts;
    for (const py::handle text : given) {
        texts.push_back(text_of(text));
    }
    return texts;
}

inline py::list text_list(const std::vector<std::string>& texts) {
    py::list list;
    for (const std::string& text : texts) {
        list.append(to_python(text));
    }
    return list;
}

inline Query query_of(const py::dict& given) {
    const py::tuple share = given["share"];
    Query query{
        .history = range_in(given, "history", bits_of),
        .batch = range_in(given, "batch", unsigned_of),
        .rank = range_in(given, "rank", unsigned_of),
        .share = {unsigned_of(share[0], "share"), unsigned_of(share[1], "share")},
        .where = text_of(given["where"]),
        .order = static_cast<Order>(unsigned_in(given, "order")),
        .skip = unsigned_in(given, "skip"),
        .limit = optional_in(given, "limit"),
    };
    query.memory_bytes = optional_in(given, "memory_bytes").value_or(query.memory_bytes);
    return query;
}

inline py::tuple counts_tuple(const Counts& counts) {
    return py::make_tuple(counts.records, to_python(counts.histories), counts.blocks);
}

inline py::object value_object(const Value& value) {
    return std::visit(
        [](const auto& held) -> py::object {
            if constexpr (std::is_arithmetic_v<std::decay_t<decltype(held)>>) {
                return py::cast(held);
            } else {
                return to_python(held);
            }
        },
        value);
}

/// Two Nones if there was no value.
inline py::tuple bounds_tuple(const Bounds& bounds) {
    if (bounds.min > bounds.max) {
        return py::make_tuple(py::none(), py::none());
    }
    return py::make_tuple(value_object(bounds.min), value_object(bounds.max));
}

inline py::list damage_list(const std::vector<Damage>& damage) {
    py::list list;
    for (const Damage& found : damage) {
        list.append(py::make_tuple(to_python(found.message), found.loses_data));
    }
    return list;
}

/// Says what an output that was made from `input` may lack. Needs no GIL.
inline void note_state(const Reader& input, std::vector<std::string>& notes) {
    if (input.state() == State::unclosed) {
        notes.push_back(input.path() + " is unclosed, so its last histories may be missing");
    }
    for (const Damage& damage : input.damage()) {
        notes.push_back(input.path() + " is damaged: " + damage.message);
    }
}

inline void raise_in_python(std::exception_ptr thrown) {
    try {
        std::rethrow_exception(std::move(thrown));
    } catch (const Error& error) {
        const py::object types = py::module_::import("hlog._errors").attr("BY_CODE");
        const py::object type = types[py::int_(static_cast<int>(error.code()))];
        PyErr_SetObject(type.ptr(), to_python(error.what()).ptr());
    }
}

}  // namespace hlog::python

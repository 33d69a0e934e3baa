#include "convert/hdf5_attributes.hpp"

#include <algorithm>
#include <string>
#include <type_traits>

#include <hlog/limits.hpp>

#include "convert/support.hpp"

namespace hlog::convert::h5 {

namespace {

constexpr const char* batches_name = "hlog.batches";
constexpr const char* arrays_name = "hlog.arrays";  // Says that arrays are to stay whole.
constexpr hsize_t batch_columns = sizeof(Batch) / sizeof(std::uint64_t);
constexpr std::size_t max_elements = 256;

template <class T>
std::vector<T> read_all(hid_t attribute, hid_t memory_type, std::size_t count) {
    std::vector<T> values(count);
    if (count != 0) {
        check(H5Aread(attribute, memory_type, values.data()));
    }
    return values;
}

template <class T>
std::vector<Attribute> read_numbers(hid_t attribute, hid_t memory_type, std::size_t count) {
    const std::vector<T> values = read_all<T>(attribute, memory_type, count);
    return {values.begin(), values.end()};
}

std::vector<Attribute> read_texts(hid_t attribute, hid_t type, std::size_t count) {
    std::vector<Attribute> texts;
    if (check(H5Tis_variable_str(type)) > 0) {
        for (char* text : read_all<char*>(attribute, type, count)) {
            texts.emplace_back(std::string(text == nullptr ? "" : text));
            H5free_memory(text);
        }
        return texts;
    }
    const std::size_t size = H5Tget_size(type);
    const Handle padded(H5Tcopy(type));
    check(H5Tset_strpad(padded, H5T_STR_NULLPAD));
    const std::vector<char> all = read_all<char>(attribute, padded, count * size);
    for (std::size_t index = 0; index < count; ++index) {
        std::string text(&all[index * size], size);
        texts.emplace_back(text.erase(text.find_last_not_of('\0') + 1));
    }
    return texts;
}

/// Empty if a log cannot hold them.
std::vector<Attribute> read_values(hid_t attribute, std::size_t count) {
    const Handle type(H5Aget_type(attribute));
    const H5T_class_t kind = H5Tget_class(type);
    const std::size_t size = H5Tget_size(type);
    if (kind == H5T_OPAQUE && count <= 1) {
        return {count == 0 ? Bytes() : read_all<std::byte>(attribute, type, size)};
    }
    if (count == 0 || count > max_elements) {
        return {};
    }
    if (kind == H5T_STRING) {
        return read_texts(attribute, type, count);
    }
    if (kind == H5T_FLOAT && size <= 8) {
        return read_numbers<double>(attribute, H5T_NATIVE_DOUBLE, count);
    }
    if ((kind == H5T_INTEGER || kind == H5T_ENUM) && size <= 8) {
        return H5Tget_sign(type) == H5T_SGN_NONE
                   ? read_numbers<std::uint64_t>(attribute, H5T_NATIVE_UINT64, count)
                   : read_numbers<std::int64_t>(attribute, H5T_NATIVE_INT64, count);
    }
    return {};
}

/// Absent unless the attribute is one row of numbers.
std::optional<NumberArray> read_array(hid_t attribute, hid_t space, std::size_t count) {
    const Handle type(H5Aget_type(attribute));
    const H5T_class_t kind = H5Tget_class(type);
    if (H5Sget_simple_extent_ndims(space) != 1 || (kind != H5T_FLOAT && kind != H5T_INTEGER) ||
        H5Tget_size(type) > 8 || count > limits::attribute_bytes / 8) {
        return std::nullopt;
    }
    if (kind == H5T_FLOAT) {
        return read_all<double>(attribute, H5T_NATIVE_DOUBLE, count);
    }
    if (H5Tget_sign(type) == H5T_SGN_NONE) {
        return read_all<std::uint64_t>(attribute, H5T_NATIVE_UINT64, count);
    }
    return read_all<std::int64_t>(attribute, H5T_NATIVE_INT64, count);
}

/// False if they do not describe the data set's rows, as after someone resized it.
bool read_batches(hid_t attribute, std::size_t count, Description& description) {
    if (count == 0 || count % batch_columns != 0) {
        return false;
    }
    std::vector<Batch> batches =
        read_all<Batch>(attribute, H5T_NATIVE_UINT64, count / batch_columns);
    std::uint64_t rest = description.rows;
    for (std::size_t at = 0; at < batches.size(); rest -= batches[at++].rows) {
        if (batches[at].rows > rest || (at > 0 && batches[at].number <= batches[at - 1].number)) {
            return false;
        }
    }
    if (rest == 0) {
        description.batches = std::move(batches);
    }
    return rest == 0;
}

bool read_attribute(hid_t object, const std::string& name, Description& description) {
    const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
    const Handle space(H5Aget_space(attribute));
    const auto count = static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(space)));
    if (name == batches_name) {
        return read_batches(attribute, count, description);
    }
    if (name == arrays_name) {
        return true;
    }
    if (const auto numbers = H5Aexists(object, arrays_name) > 0
                                 ? read_array(attribute, space, count)
                                 : std::nullopt) {
        description.attributes[name] = array_attribute(*numbers);
        return true;
    }
    const std::vector<Attribute> values = read_values(attribute, count);
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::string suffix = values.size() == 1 ? "" : "[" + std::to_string(index) + "]";
        description.attributes[name + suffix] = values[index];
    }
    return !values.empty();
}

void write(hid_t object, const std::string& name, hid_t type, hid_t space, const void* value) {
    const Handle attribute(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
    if (value != nullptr) {
        check(H5Awrite(attribute, type, value));
    }
}

template <class T>
hid_t number_type() {
    const hid_t integer = std::is_signed_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
    return std::is_integral_v<T> ? integer : H5T_NATIVE_DOUBLE;
}

template <class T>
void write_array(hid_t object, const std::string& name, const std::vector<T>& numbers) {
    const hsize_t count = numbers.size();
    write(object, name, number_type<T>(), Handle(H5Screate_simple(1, &count, nullptr)),
          numbers.empty() ? nullptr : numbers.data());
}

template <class T>
void write_value(hid_t object, const std::string& name, const T& value) {
    const Handle scalar(H5Screate(H5S_SCALAR));
    if constexpr (std::is_arithmetic_v<T>) {
        write(object, name, number_type<T>(), scalar, &value);
    } else if constexpr (std::is_same_v<T, Bytes>) {
        // No type has size 0, so no bytes are a space with no element.
        const Handle type(H5Tcreate(H5T_OPAQUE, std::max<std::size_t>(value.size(), 1)));
        write(object, name, type, Handle(H5Screate(value.empty() ? H5S_NULL : H5S_SCALAR)),
              value.empty() ? nullptr : value.data());
    } else {
        // h5py gives a str for a variable length only, and that ends at the first NUL.
        const char* text = value.c_str();
        const bool variable = value.find('\0') == std::string::npos;
        const Handle type(H5Tcopy(H5T_C_S1));
        check(H5Tset_size(type, variable ? H5T_VARIABLE : value.size()));
        check(H5Tset_strpad(type, variable ? H5T_STR_NULLTERM : H5T_STR_NULLPAD));
        check(H5Tset_cset(type, H5T_CSET_UTF8));
        write(object, name, type, scalar, variable ? static_cast<const void*>(&text) : text);
    }
}

}  // namespace

void read_attributes(hid_t object, Description& description) {
    std::vector<std::string> names;
    const auto collect = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        return 0;
    };
    check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect, &names));
    for (const std::string& name : names) {
        if (!read_attribute(object, name, description)) {
            description.notes.push_back(description.name + ": attribute " + in_quotes(name) +
                                        " is left out, for its type or its size");
        }
    }
}

std::string read_text_attribute(hid_t object, const char* name) {
    if (H5Aexists(object, name) <= 0) {
        return "";
    }
    const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
    const std::vector<Attribute> values = read_values(
        attribute, check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
    const auto* const text = values.size() == 1 ? std::get_if<std::string>(values.data()) : nullptr;
    return text != nullptr ? *text : "";
}

void write_attributes(hid_t object, const Attributes& attributes, Export& job) {
    for (const auto& attribute : attributes) {
        const std::string& name = attribute.first;
        if (name.empty() || name.size() >= UINT16_MAX || name.find('\0') != std::string::npos) {
            job.note("attribute " + in_quotes(name) + " is left out: HDF5 cannot hold its name");
        } else if (const auto numbers = array_in(attribute.second)) {
            std::visit([&](const auto& all) { write_array(object, name, all); }, *numbers);
            if (check(H5Aexists(object, arrays_name)) == 0) {
                write_value(object, arrays_name, std::int64_t{1});
            }
        } else {
            std::visit([&](const auto& value) { write_value(object, name, value); },
                       attribute.second);
        }
    }
}

void write_batches(hid_t dataset, const std::vector<Batch>& batches) {
    if (!batches.empty()) {
        const hsize_t shape[] = {batches.size(), batch_columns};
        write(dataset, batches_name, H5T_NATIVE_UINT64, Handle(H5Screate_simple(2, shape, nullptr)),
              batches.data());
    }
}

}  // namespace hlog::convert::h5

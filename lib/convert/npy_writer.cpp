#include <bit>
#include <fstream>
#include <string>

#include "convert/export.hpp"
#include "convert/npy_dtype.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

std::string descr_of(const std::vector<Field>& fields);

std::string type_of(const Field& field) {
    if (field.type == Type::structure) {
        return descr_of(field.fields);
    }
    const bool ordered = field.size > 1 && field.type != Type::text;
    const char order = !ordered ? '|' : std::endian::native == std::endian::little ? '<' : '>';
    const char letter = field.type == Type::text      ? 'S'
                        : field.type == Type::boolean ? 'b'
                        : is_float(field.type)        ? 'f'
                        : is_signed(field.type)       ? 'i'
                                                      : 'u';
    return std::string{'\'', order, letter} + std::to_string(field.size) + "'";
}

std::string descr_of(const std::vector<Field>& fields) {
    std::string descr = "[";
    for (const Field& field : fields) {
        descr += "(" + python_string(field.name) + ", " + type_of(field);
        if (!field.shape.empty()) {
            descr += ", (";
            for (const std::uint64_t extent : field.shape) {
                descr += std::to_string(extent) + ",";
            }
            descr += ")";
        }
        descr += &field == &fields.back() ? ")" : "), ";
    }
    return descr + "]";
}

/// Its size does not depend on `rows`, so it can be written again once they are counted.
std::string header(const Schema& schema, std::uint64_t rows) {
    constexpr std::size_t alignment = 64;
    constexpr std::size_t longest_prefix = 12;
    constexpr std::size_t longest_count = 20;
    const std::string count = std::to_string(rows);
    std::string dict = "{'descr': " + descr_of(schema.fields()) +
                       ", 'fortran_order': False, 'shape': (" + count + ",), }";
    const std::size_t most = longest_prefix + dict.size() - count.size() + longest_count + 1;
    const std::size_t total = (most + alignment - 1) / alignment * alignment;

    const bool is_short = total <= UINT16_MAX;
    const std::size_t length_bytes = is_short ? 2 : 4;
    std::string out = std::string(npy_magic) + (is_short ? '\1' : '\2') + '\0';
    dict.resize(total - out.size() - length_bytes, ' ');
    dict.back() = '\n';
    for (std::size_t byte = 0; byte < length_bytes; ++byte) {
        out += static_cast<char>(dict.size() >> (8 * byte));
    }
    return out + dict;
}

}  // namespace

void write_npy(Export& job, const std::filesystem::path& path) {
    std::ofstream file(path, std::ios::binary);
    const auto require_success = [&file] {
        if (!file) {
            fail_with_errno();
        }
    };
    file << header(job.schema(), 0);
    std::uint64_t bytes = 0;
    job.scan([&](std::span<const std::byte> rows) {
        file.write(reinterpret_cast<const char*>(rows.data()), std::ssize(rows));
        require_success();
        bytes += rows.size();
    });
    file.seekp(0) << header(job.schema(), bytes / job.schema().record_bytes());
    file.close();
    require_success();
    job.note_lost_batches();
    job.note_lost_count();
}

}  // namespace hlog::convert

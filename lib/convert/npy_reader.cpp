#include <cstring>
#include <fstream>
#include <utility>

#include <hlog/convert.hpp>

#include "convert/npy_dtype.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

/// Room for the most fields that a log can have, with the longest names.
constexpr std::uint64_t max_header_bytes = std::uint64_t{4} << 20;

void read_at(std::istream& in, std::uint64_t offset, void* out, std::size_t bytes) {
    in.clear();
    in.seekg(static_cast<std::streamoff>(offset));
    if (!in.read(static_cast<char*>(out), static_cast<std::streamsize>(bytes))) {
        raise(ErrorCode::io, "cannot read " + std::to_string(bytes) + " bytes at offset " +
                                 std::to_string(offset));
    }
}

[[noreturn]] void cut_off(std::uint64_t size, const std::string& where) {
    raise(ErrorCode::not_a_log, "it is cut off after " + std::to_string(size) + " bytes, " + where +
                                    "; copy or save it again");
}

/// Parses the header's dict, and sets `end` to the offset of the array.
Literal read_dict(std::istream& in, std::uint64_t size, std::uint64_t& end) {
    const auto take = [&](std::uint64_t bytes) {
        if (bytes > size - end) {
            cut_off(size, "within its header");
        }
        std::string text(bytes, '\0');
        read_at(in, std::exchange(end, end + bytes), text.data(), bytes);
        return text;
    };
    const std::string magic = take(std::min<std::uint64_t>(size, npy_magic.size()));
    if (magic.empty() || !npy_magic.starts_with(magic)) {
        raise(ErrorCode::not_a_log, magic.starts_with("PK")
                                        ? "it is an archive, not a .npy file; unzip it"
                                        : "it is not a .npy file");
    }
    const std::string version = take(2);
    if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
        raise(ErrorCode::unsupported, "its .npy version is not 1.0, 2.0 or 3.0");
    }
    std::uint64_t length = 0;
    for (int shift = 0; shift < (version[0] == 1 ? 16 : 32); shift += 8) {
        length |= std::uint64_t{static_cast<unsigned char>(take(1)[0])} << shift;
    }
    if (length > max_header_bytes) {
        raise(ErrorCode::limit, "its header is over the limit of 4 MiB");
    }
    return parse_literal(take(length), version[0] == 3);
}

const Literal& entry(const Literal& dict, const char* key) {
    for (std::size_t at = 0; dict.kind == Literal::Kind::dict && at < dict.items.size(); at += 2) {
        if (dict.items[at].text == key) {
            return dict.items[at + 1];
        }
    }
    raise(ErrorCode::not_a_log, "its .npy header is malformed: it has no '", key, "'");
}

/// Where the array's items lie. A row is one item, or for a plain array all along its later axes.
struct Layout {
    std::uint64_t offset = 0;
    std::vector<std::uint64_t> shape{};
    bool fortran_order = false;
    NpyType row{};
    std::uint64_t items = 0;
    std::size_t items_per_row = 1;
};

Layout read_layout(std::istream& in, std::uint64_t size) {
    Layout layout;
    const Literal dict = read_dict(in, size, layout.offset);
    const Literal& descr = entry(dict, "descr");
    const std::string& fortran_order = entry(dict, "fortran_order").text;
    if (fortran_order != "True" && fortran_order != "False") {
        raise(ErrorCode::not_a_log, "its .npy header is malformed: bad 'fortran_order'");
    }
    layout.shape = parse_npy_shape(entry(dict, "shape"));
    layout.fortran_order = fortran_order == "True" && layout.shape.size() > 1;

    std::vector<std::uint64_t> plain_shape;
    if (descr.kind != Literal::Kind::list && !layout.shape.empty()) {
        plain_shape.assign(layout.shape.begin() + 1, layout.shape.end());
    }
    layout.row = NpyType::parse(descr, plain_shape);
    for (const std::uint64_t extent : plain_shape) {
        layout.items_per_row *= extent;
    }
    layout.items = 1;
    for (const std::uint64_t extent : layout.shape) {
        if (__builtin_mul_overflow(layout.items, extent, &layout.items)) {
            layout.items = UINT64_MAX;  // More than any file holds, unless a 0 follows.
        }
    }
    return layout;
}

class NpyTable : public Table {
public:
    NpyTable(Description description, Layout layout, std::unique_ptr<std::istream> in)
        : Table(std::move(description)), layout_(std::move(layout)), in_(std::move(in)) {}

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        with_context(description().name, [&] {
            if (layout_.row.is_packed_native()) {
                return read_rows(first, count, out);
            }
            const std::size_t piece = piece_rows(layout_.row.bytes);
            for (std::size_t done = 0; done < count; done += piece) {
                const std::size_t rows = std::min(piece, count - done);
                stored_.resize(rows * layout_.row.bytes);
                read_rows(first + done, rows, stored_.data());
                out = layout_.row.decode(stored_.data(), rows, out);
            }
        });
    }

    void read_rows(std::uint64_t first, std::size_t count, std::byte* out) {
        if (layout_.fortran_order) {
            read_transposed(first * layout_.items_per_row, count * layout_.items_per_row, out);
        } else {
            read_at(*in_, layout_.offset + first * layout_.row.bytes, out,
                    count * layout_.row.bytes);
        }
    }

    /// Items that differ only in their first index are neighbours in the file, so one read
    /// fetches them all.
    void read_transposed(std::uint64_t first, std::size_t count, std::byte* out) {
        const std::size_t bytes = layout_.row.bytes / layout_.items_per_row;
        const std::uint64_t stride = layout_.items / layout_.shape[0];
        Bytes column;
        for (std::size_t start = 0; start < std::min<std::uint64_t>(count, stride); ++start) {
            std::uint64_t rest = first + start;
            std::uint64_t position = 0;
            for (auto extent = layout_.shape.rbegin(); extent != layout_.shape.rend(); ++extent) {
                position = position * *extent + rest % *extent;
                rest /= *extent;
            }
            const std::size_t length = (count - start - 1) / stride + 1;
            column.resize(length * bytes);
            read_at(*in_, layout_.offset + position * bytes, column.data(), column.size());
            for (std::size_t item = 0; item < length; ++item) {
                std::memcpy(out + (start + item * stride) * bytes, &column[item * bytes], bytes);
            }
        }
    }

    Layout layout_;
    std::unique_ptr<std::istream> in_;
    Bytes stored_;
};

}  // namespace

std::unique_ptr<Table> open_npy(std::unique_ptr<std::istream> in, const std::string& name) {
    return with_context(name, [&] {
        const std::streamoff end = in->seekg(0, std::ios::end).tellg();
        if (end < 0) {
            raise(ErrorCode::io, "cannot seek in it");
        }
        const auto size = static_cast<std::uint64_t>(end);
        Layout layout = read_layout(*in, size);
        Description description{name, layout.row.schema(), layout.items / layout.items_per_row};

        const std::uint64_t room = size - layout.offset;
        if (description.rows > room / layout.row.bytes) {
            cut_off(size, "with " + std::to_string(room / layout.row.bytes) + " of its " +
                              std::to_string(description.rows) + " rows");
        }
        if (const std::uint64_t extra = room - description.rows * layout.row.bytes; extra > 0) {
            description.notes.push_back(name + ": the " + std::to_string(extra) +
                                        " bytes after its first array are left out");
        }
        return std::make_unique<NpyTable>(std::move(description), std::move(layout), std::move(in));
    });
}

std::unique_ptr<Table> open_npy(const std::filesystem::path& path) {
    input_bytes(path);
    auto in = std::make_unique<std::ifstream>();
    in->rdbuf()->pubsetbuf(nullptr, 0);  // So that no more is read than was asked for.
    in->open(path, std::ios::binary);
    return open_npy(std::move(in), path.string());
}

}  // namespace hlog::convert

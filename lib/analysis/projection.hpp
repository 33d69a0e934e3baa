#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <hlog/reader.hpp>
#include <hlog/schema.hpp>

namespace hlog::analysis {

/// Adjacent columns of one type in a packed record.
struct Stretch {
    const Field* field = nullptr;  ///< Of the first of them.
    std::size_t offset = 0;
    std::size_t columns = 0;
};

/// The columns of `name`, in order. `schema` is packed.
std::vector<Stretch> stretches_of(const Schema& schema, std::string_view name);

/// Copies chosen columns out of packed records, and packs them in turn. Exported for
/// libhlog-convert.
class HLOG_API Projection {
public:
    /// Keeps the fields, or parts of fields, called `names`; with no names, everything.
    Projection(const Schema& packed, std::span<const std::string> names);

    /// The chosen fields, packed. Each column of a part is a field of its own.
    [[nodiscard]] Schema schema() const;

    [[nodiscard]] std::size_t record_bytes() const { return record_bytes_; }

    /// For each byte of a chosen record, the bits that its float keeps under `source`, or 0.
    [[nodiscard]] std::vector<std::byte> kept_bits_by_byte(const Precision& source) const;

    /// `source`, by the names of the chosen fields.
    [[nodiscard]] Precision precision(const Precision& source) const;

    /// Passes over the other columns where it can.
    [[nodiscard]] Scan scan(const Reader& reader, const Query& query) const;

    /// The chosen columns of `records`: in `scratch`, or `records` itself if all are chosen.
    std::span<const std::byte> operator()(std::span<const std::byte> records,
                                          std::vector<std::byte>& scratch) const;

private:
    struct Slice {
        std::size_t offset;
        std::size_t bytes;
    };

    void add(Slice slice);

    Schema source_;
    std::vector<std::string> names_;
    std::vector<Slice> slices_;
    std::size_t record_bytes_ = 0;
};

}  // namespace hlog::analysis

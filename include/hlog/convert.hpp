#pragma once

/// Between logs and other formats. Link libhlog-convert. All of it streams in bounded memory.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/export.hpp>
#include <hlog/query.hpp>
#include <hlog/schema.hpp>
#include <hlog/writer.hpp>

namespace hlog::convert {

/// What a file of another format says about its rows.
struct Description {
    std::string name;  ///< Of the file, for messages.
    Schema schema;
    std::uint64_t rows = 0;
    Attributes attributes{};
    /// What the file holds beyond all this, in sentences for the user.
    std::vector<std::string> notes{};
};

/// The rows of a file of another format, for one thread.
class HLOG_API Table {
public:
    virtual ~Table() = default;

    [[nodiscard]] const Description& description() const { return description_; }
    [[nodiscard]] const Schema& schema() const { return description_.schema; }
    [[nodiscard]] std::uint64_t rows() const { return description_.rows; }

    /// Fills `out` with the rows from `first` on, laid out as `schema()`. Refuses a part of a
    /// row, and rows past the end.
    void read(std::uint64_t first, std::span<std::byte> out);

protected:
    explicit Table(Description description) : description_(std::move(description)) {}

private:
    /// `count` is at least 1, and the rows exist.
    virtual void fetch(std::uint64_t first, std::size_t count, std::byte* out) = 0;

    Description description_;
};

/// Opens an array saved by NumPy. Each element of a structured array is a row, in C order. A plain
/// array's rows lie along its first axis, in one field named "value". A type that a log cannot
/// hold is refused by the field's name, and a cut-off file at once.
HLOG_API std::unique_ptr<Table> open_npy(const std::filesystem::path& path);

/// The same from a stream that can seek, such as a `std::istringstream`. Messages call it `name`.
HLOG_API std::unique_ptr<Table> open_npy(std::unique_ptr<std::istream> in, const std::string& name);

/// `table` with the top-level integer `field` as its key, widened to 64 bits.
HLOG_API std::unique_ptr<Table> with_key(std::unique_ptr<Table> table, const std::string& field);

/// Whether the IDs never fall within a share of the rows, nor on the way into it.
HLOG_API bool keys_ascend(Table& table, Share share = {});

/// Appends a share of the histories of a table whose keys ascend, and returns their number.
/// `log` was opened with the table's schema.
HLOG_API std::uint64_t append_ascending(Table& table, RawWriter& log, Share share = {});

/// Makes histories of rows that come in any order, through scratch files in `TMPDIR`.
class HLOG_API Gatherer {
public:
    /// `schema` has a key. `memory_bytes` is as in `Query`.
    explicit Gatherer(const Schema& schema, std::size_t memory_bytes = Query{}.memory_bytes);
    Gatherer(const Gatherer&) = delete;
    Gatherer& operator=(const Gatherer&) = delete;
    ~Gatherer();

    void add(std::span<const std::byte> rows);

    /// Appends each history, with its rows in the order in which they came, and returns their
    /// number. `log` was opened with the same schema. Nothing may be added afterwards.
    std::uint64_t append_to(RawWriter& log);

private:
    struct Scratch;
    std::unique_ptr<Scratch> scratch_;
};

}  // namespace hlog::convert

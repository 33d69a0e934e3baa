#pragma once

/// A log as plain arrays: one stream of bytes or elements, or an array for each field.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <hlog/export.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>
#include <hlog/record.hpp>

namespace hlog {

/// Part of a flat stream.
struct Piece {
    std::uint64_t index = 0;     ///< Among all the pieces of the stream, from 0.
    std::uint64_t position = 0;  ///< Of its first element.
    std::span<const std::byte> data{};
};

/// One pass over consecutive pieces, for one thread. It may outlive its view.
class HLOG_API Pieces {
public:
    Pieces(Pieces&& other) noexcept;
    Pieces& operator=(Pieces&& other) noexcept;
    ~Pieces();

    /// The next piece, valid until the next call and aligned for any element; null at the end.
    const Piece* next();

private:
    friend class FlatView;
    struct State;
    explicit Pieces(std::unique_ptr<State> state);

    std::unique_ptr<State> state_;
};

struct FlatOptions {
    /// A field, or a part of one, whose columns have one type: `E`, `u`, `r` or `r.x`. Each column
    /// is then an element. If empty, the elements are the bytes of the packed records.
    std::string field{};
    Order order = Order::stored;  ///< Or `Order::key`.
    std::size_t memory_bytes = Query{}.memory_bytes;
    /// The unit that `field` is expected in. Refused if the log gives another; empty takes any.
    std::string unit{};
};

/// All the records of a log, end to end, as one 1-D stream of elements in this machine's byte
/// order. Pieces take no notice of where records and histories end. Thread-safe.
///
/// Positions come from the index, so lost data raises `ErrorCode::damaged` whatever the reader's
/// options. Readers that share a stream must see the same log, so it should be closed.
class HLOG_API FlatView {
public:
    explicit FlatView(const Reader& reader, const FlatOptions& options = {});

    /// The number of elements.
    [[nodiscard]] std::uint64_t size() const;
    [[nodiscard]] Type element_type() const;
    [[nodiscard]] std::size_t element_bytes() const;
    [[nodiscard]] std::size_t elements_per_record() const;

    /// Fills `out` with whole elements from `position` on, and returns how many. They are fewer
    /// than fit only at the end of the stream.
    [[nodiscard]] std::uint64_t read(std::uint64_t position, std::span<std::byte> out) const;

    /// Cuts the stream into pieces of exactly `piece_bytes`, a multiple of `element_bytes()`; only
    /// the very last may be shorter. Share 0 gets the first pieces, share 1 the next, and so on,
    /// and their numbers differ by one at most.
    [[nodiscard]] Pieces pieces(std::size_t piece_bytes, Share share = {}) const;

    /// The positions of a history's elements. Several if its ID repeats; none if it has no record.
    [[nodiscard]] std::vector<Range> locate(std::uint64_t batch, std::uint64_t id) const;

private:
    friend class Pieces;
    struct Stream;
    class Cursor;

    std::shared_ptr<const Stream> stream_;
};

/// Where `read_arrays` puts a field, or a part of one: its columns in order, record after record.
/// `type` is the columns' own or a wider one, by the rules of `Converter`.
struct FieldArray {
    /// `elements` is a contiguous range of numbers, such as a `std::vector<double>`.
    template <class Elements>
    FieldArray(std::string field_name, Elements&& elements, std::string expected_unit = {})
        : FieldArray(std::move(field_name),
                     detail::type_of<std::remove_reference_t<decltype(*std::data(elements))>>(),
                     std::as_writable_bytes(std::span(std::forward<Elements>(elements))),
                     std::move(expected_unit)) {}

    FieldArray(std::string field_name, Type element_type, std::span<std::byte> memory,
               std::string expected_unit = {})
        : field(std::move(field_name)),
          type(element_type),
          out(memory),
          unit(std::move(expected_unit)) {}

    std::string field;
    Type type;
    std::span<std::byte> out;
    std::string unit;  ///< Refused if the log gives the field another; empty takes any.
};

/// Fills all the arrays in one pass, and returns the number of records. Stops when one is full.
///
///     std::vector<double> energy(n), position(3 * n);
///     read_arrays(reader, {{"E", energy}, {"r", position}});
HLOG_API std::uint64_t read_arrays(const Reader& reader, const std::vector<FieldArray>& arrays,
                                   const Query& query = {});

}  // namespace hlog

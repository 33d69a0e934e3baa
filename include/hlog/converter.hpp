#pragma once

#include <cstddef>
#include <memory>

#include <hlog/export.hpp>
#include <hlog/schema.hpp>

namespace hlog {

/// Copies records from one schema to another, matching fields by name. Thread-safe.
///
/// The target may leave fields out, reorder them, and use any type that holds every value of the
/// source's: int16 to int32 or float32, float32 to float64, longer text. A key converts between
/// int64 and uint64 by its bits. Units are not converted: where both sides give a field one, they
/// must be the same text.
class HLOG_API Converter {
public:
    /// Raises `ErrorCode::mismatch`, naming the field, if `to` cannot be filled from `from`.
    Converter(const Schema& from, const Schema& to);

    /// Converts `count` records. Gaps between the target's fields keep their bytes.
    void operator()(const void* from, void* to, std::size_t count) const;

    /// Whether both sides have the same bytes, so that `memcpy` would do.
    [[nodiscard]] HLOG_DEPRECATED("it is for hlog's own writer") bool only_copies() const;

private:
    struct Plan;
    std::shared_ptr<const Plan> plan_;
};

}  // namespace hlog

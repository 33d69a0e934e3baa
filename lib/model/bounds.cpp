#include "model/bounds.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <limits>

#include <hlog/limits.hpp>

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "hlog gives wrong results with fast-math; compile it with -fno-fast-math"
#endif

namespace hlog {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
constexpr double infinity = std::numeric_limits<double>::infinity();

Extremes no_extremes(Type type) {
    if (!is_float(type)) {
        return {UINT64_MAX, 0};
    }
    return {ordinal_of(type, std::bit_cast<std::uint64_t>(infinity)),
            ordinal_of(type, std::bit_cast<std::uint64_t>(-infinity))};
}

/// Exact even where the program traps on NaNs or flushes subnormals to zero.
std::uint64_t double_bits(std::uint32_t single) {
    const std::uint64_t sign = std::uint64_t{single >> 31} << 63;
    const std::uint32_t magnitude = single & 0x7FFFFFFF;
    if (magnitude > 0x7F800000) {
        return sign | ~sign_bit;
    }
    const double value = magnitude < 0x00800000 ? static_cast<double>(magnitude) * 0x1p-149
                                                : double{std::bit_cast<float>(magnitude)};
    return sign | std::bit_cast<std::uint64_t>(value);
}

std::uint64_t ordinal_at(Type type, const std::byte* at) {
    return ordinal_of(type, with_number_type(type, [at]<class T>(T /*type*/) -> std::uint64_t {
                          if constexpr (std::is_same_v<T, float>) {
                              return double_bits(load<std::uint32_t>(at));
                          } else if constexpr (std::is_same_v<T, double>) {
                              return load<std::uint64_t>(at);
                          } else {
                              return static_cast<std::uint64_t>(+load<T>(at));
                          }
                      }));
}

/// The slow way, for the rare column that the vectors leave in doubt. The ordinals of NaNs lie
/// beyond the infinities.
Extremes without_nans(const Column& column, std::span<const std::byte> records,
                      std::size_t stride) {
    const Extremes none = no_extremes(column.field->type);
    Extremes found = none;
    for (std::size_t at = column.offset; at < records.size(); at += stride) {
        const std::uint64_t ordinal = ordinal_at(column.field->type, &records[at]);
        if (ordinal <= none.min && ordinal >= none.max) {
            found = {std::min(found.min, ordinal), std::max(found.max, ordinal)};
        }
    }
    return found;
}

using Lanes = std::array<std::byte, extremes_overread>;

/// One vector's worth of each record. Its lanes are columns of one size, or are ignored. Doubles
/// compare as such. Other lanes compare as signed integers, after an exclusive or with the mask for
/// their sign.
struct VectorSlice {
    std::size_t offset = 0;
    std::size_t lane_bytes = 0;
    bool doubles = false;
    bool has_floats = false;  ///< Without them, the two masks are the same.
    Lanes mask_if_negative{};
    Lanes mask_otherwise{};
    Lanes min{};  // These two hold values as the records do.
    Lanes max{};
    Lanes any_bits{};  ///< Of doubles: all values, joined by an inclusive or.
};

/// While it lives, comparing a NaN leaves no trace, and subnormals are not taken for zero.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() {
        std::fegetenv(&callers_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
    DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
    ~DefaultFloatEnvironment() { std::fesetenv(&callers_); }

private:
    std::fenv_t callers_{};
};

template <class Lane>
void set_masks(VectorSlice& window, std::size_t at, Type type) {
    using Limits = std::numeric_limits<Lane>;
    const Lane otherwise = is_signed(type) || is_float(type) ? Lane{0} : Limits::min();
    const Lane if_negative = is_float(type) ? Limits::max() : otherwise;
    std::memcpy(&window.mask_if_negative[at], &if_negative, sizeof(Lane));
    std::memcpy(&window.mask_otherwise[at], &otherwise, sizeof(Lane));
}

template <class Lane, std::size_t Bytes, bool HasFloats = false>
[[gnu::always_inline]] inline void sweep_lanes(VectorSlice& window,
                                               std::span<const std::byte> records,
                                               std::size_t stride) {
    using Vector [[gnu::vector_size(Bytes)]] = Lane;
    Vector if_negative;
    Vector otherwise;
    Vector min;
    Vector max;
    std::memcpy(&if_negative, window.mask_if_negative.data(), Bytes);
    std::memcpy(&otherwise, window.mask_otherwise.data(), Bytes);
    std::memcpy(&min, window.min.data(), Bytes);
    std::memcpy(&max, window.max.data(), Bytes);
    // The masks keep or flip a lane's sign whatever it is, so applying them twice undoes them.
    min ^= min < 0 ? if_negative : otherwise;
    max ^= max < 0 ? if_negative : otherwise;
    for (std::size_t at = window.offset; at < records.size(); at += stride) {
        Vector lanes;
        std::memcpy(&lanes, records.data() + at, Bytes);
        if constexpr (HasFloats) {
            lanes ^= lanes < 0 ? if_negative : otherwise;
        } else {
            lanes ^= otherwise;
        }
        min = lanes < min ? lanes : min;
        max = lanes > max ? lanes : max;
    }
    min ^= min < 0 ? if_negative : otherwise;
    max ^= max < 0 ? if_negative : otherwise;
    std::memcpy(window.min.data(), &min, Bytes);
    std::memcpy(window.max.data(), &max, Bytes);
}

/// Most processors have a min and a max of doubles, and none of 64-bit integers. NaNs drop out.
template <std::size_t Bytes, class Double = double, class Integer = std::int64_t>
[[gnu::always_inline]] inline void sweep_doubles(VectorSlice& window,
                                                 std::span<const std::byte> records,
                                                 std::size_t stride) {
    using Vector [[gnu::vector_size(Bytes)]] = Double;
    using Bits [[gnu::vector_size(Bytes)]] = Integer;
    struct Found {
        Vector min;
        Vector max;
        Bits any_bits;

        [[gnu::always_inline]] void take(const std::byte* at) {
            Vector lanes;
            std::memcpy(&lanes, at, Bytes);
            min = lanes < min ? lanes : min;
            max = lanes > max ? lanes : max;
            any_bits |= reinterpret_cast<Bits>(lanes);
        }
    };
    Found even;
    std::memcpy(&even.min, window.min.data(), Bytes);
    std::memcpy(&even.max, window.max.data(), Bytes);
    std::memcpy(&even.any_bits, window.any_bits.data(), Bytes);
    Found odd = even;  // Two records at a time need not wait for each other.
    std::size_t at = window.offset;
    for (; at + stride < records.size(); at += 2 * stride) {
        even.take(records.data() + at);
        odd.take(records.data() + at + stride);
    }
    if (at < records.size()) {
        even.take(records.data() + at);
    }
    const Found all{odd.min < even.min ? odd.min : even.min,
                    odd.max > even.max ? odd.max : even.max, odd.any_bits | even.any_bits};
    std::memcpy(window.min.data(), &all.min, Bytes);
    std::memcpy(window.max.data(), &all.max, Bytes);
    std::memcpy(window.any_bits.data(), &all.any_bits, Bytes);
}

template <std::size_t Bytes>
[[gnu::always_inline]] inline void sweep(VectorSlice& window, std::span<const std::byte> records,
                                         std::size_t stride) {
    if (window.doubles) {
        return sweep_doubles<Bytes>(window, records, stride);
    }
    if (window.has_floats) {
        return sweep_lanes<std::int32_t, Bytes, true>(window, records, stride);
    }
    switch (window.lane_bytes) {
        case 1:
            return sweep_lanes<std::int8_t, Bytes>(window, records, stride);
        case 2:
            return sweep_lanes<std::int16_t, Bytes>(window, records, stride);
        case 4:
            return sweep_lanes<std::int32_t, Bytes>(window, records, stride);
        default:
            return sweep_lanes<std::int64_t, Bytes>(window, records, stride);
    }
}

struct Kernel {
    std::size_t vector_bytes;
    void (*sweep)(VectorSlice&, std::span<const std::byte>, std::size_t);
};

#ifdef __x86_64__
// For its min and max of 64-bit lanes. Its full width would lower the clock of some processors.
[[gnu::target("avx512vl,avx512bw,avx512dq")]] void sweep_avx512(VectorSlice& window,
                                                                std::span<const std::byte> records,
                                                                std::size_t stride) {
    sweep<32>(window, records, stride);
}

[[gnu::target("avx2")]] void sweep_avx2(VectorSlice& window, std::span<const std::byte> records,
                                        std::size_t stride) {
    sweep<32>(window, records, stride);
}
#endif

void sweep_portable(VectorSlice& window, std::span<const std::byte> records, std::size_t stride) {
    sweep<16>(window, records, stride);
}

Kernel best_kernel([[maybe_unused]] Instructions newest) {
#ifdef __x86_64__
    if (newest >= Instructions::avx512 && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
        return {32, sweep_avx512};
    }
    if (newest >= Instructions::avx2 && __builtin_cpu_supports("avx2")) {
        return {32, sweep_avx2};
    }
#endif
    return {16, sweep_portable};
}

/// Gives `column` a lane, and returns the number of its window.
std::size_t place(std::vector<VectorSlice>& windows, const Column& column,
                  std::size_t vector_bytes) {
    const std::size_t size = column.field->size;
    const bool doubles = column.field->type == Type::float64;
    auto window = std::find_if(windows.begin(), windows.end(), [&](const VectorSlice& candidate) {
        const std::size_t at = column.offset - candidate.offset;
        return candidate.lane_bytes == size && candidate.doubles == doubles && at < vector_bytes &&
               at % size == 0;
    });
    if (window == windows.end()) {
        window = windows.insert(window,
                                {.offset = column.offset, .lane_bytes = size, .doubles = doubles});
    }
    window->has_floats |= column.field->type == Type::float32;
    const auto lane_type = static_cast<Type>(1 + std::countr_zero(size));
    with_number_type(lane_type, [&]<class Lane>(Lane /*type*/) {
        set_masks<Lane>(*window, column.offset - window->offset, column.field->type);
    });
    return static_cast<std::size_t>(window - windows.begin());
}

void start(VectorSlice& window, const std::byte* first_record, std::size_t vector_bytes) {
    std::memcpy(window.min.data(), first_record + window.offset, vector_bytes);
    window.max = window.min;
    for (std::size_t at = 0; window.doubles && at < vector_bytes; at += sizeof(double)) {
        constexpr double lowest = -infinity;
        std::memcpy(&window.min[at], &infinity, sizeof(double));
        std::memcpy(&window.max[at], &lowest, sizeof(double));
    }
}

/// Whether the window's min and max for the column at byte `at` cannot be trusted.
bool is_in_doubt(const VectorSlice& window, std::size_t at, Extremes found, Extremes none) {
    if (!window.doubles) {
        return found.max > none.min || found.min < none.max;  // One is a NaN.
    }
    // The two zeros compare as equal, so either may have hidden the other.
    const bool has_negative = (load<std::uint64_t>(&window.any_bits[at]) & sign_bit) != 0;
    return (found.min == ordinal_of(Type::float64, 0) && has_negative) ||
           found.max == ordinal_of(Type::float64, sign_bit);
}

}  // namespace

std::uint64_t ordinal_of(Type type, std::uint64_t bits) {
    if (is_float(type) && (bits & sign_bit) != 0) {
        return ~bits;
    }
    return is_float(type) || is_signed(type) ? bits ^ sign_bit : bits;
}

std::uint64_t bits_of(Type type, std::uint64_t ordinal) {
    if (is_float(type) && (ordinal & sign_bit) == 0) {
        return ~ordinal;
    }
    return is_float(type) || is_signed(type) ? ordinal ^ sign_bit : ordinal;
}

std::vector<Extremes> no_extremes(const Layout& layout) {
    std::vector<Extremes> none;
    none.reserve(layout.bounded.size());
    for (const Column& column : layout.bounded) {
        none.push_back(no_extremes(column.field->type));
    }
    return none;
}

void widen(std::span<Extremes> extremes, std::span<const Extremes> other) {
    for (std::size_t i = 0; i < extremes.size(); ++i) {
        extremes[i] = {std::min(extremes[i].min, other[i].min),
                       std::max(extremes[i].max, other[i].max)};
    }
}

std::vector<Bounds> to_bounds(const Layout& layout, std::span<const Extremes> extremes) {
    std::vector<Bounds> bounds;
    for (std::size_t i = 0; i < extremes.size(); ++i) {
        const auto value = [type = layout.bounded[i].field->type](std::uint64_t ordinal) -> Value {
            const std::uint64_t bits = bits_of(type, ordinal);
            if (is_float(type)) {
                return std::bit_cast<double>(bits);
            }
            return is_signed(type) ? Value(static_cast<std::int64_t>(bits)) : Value(bits);
        };
        bounds.push_back({value(extremes[i].min), value(extremes[i].max)});
    }
    return bounds;
}

std::vector<Extremes> find_extremes(const Layout& layout, std::span<const std::byte> records,
                                    Instructions newest, KeyOrder order) {
    std::vector<Extremes> found = no_extremes(layout);
    if (records.empty()) {
        return found;
    }
    const Kernel kernel = best_kernel(newest);
    const std::size_t stride = layout.record_bytes;
    constexpr std::size_t no_window = SIZE_MAX;
    std::vector<VectorSlice> windows;
    std::array<std::size_t, limits::bounded_columns> window_of{};
    for (std::size_t i = 0; i < found.size(); ++i) {
        const Column& column = layout.bounded[i];
        if (order == KeyOrder::ascending && layout.keyed && column.offset == layout.key_offset) {
            found[i] = {ordinal_at(column.field->type, &records[column.offset]),
                        ordinal_at(column.field->type, &records.last(stride)[column.offset])};
        }
        // Keys ascend as unsigned numbers, so signed ones may wrap round.
        window_of[i] =
            found[i].min <= found[i].max ? no_window : place(windows, column, kernel.vector_bytes);
    }
    for (VectorSlice& window : windows) {
        start(window, records.data(), kernel.vector_bytes);
    }
    const DefaultFloatEnvironment environment;
    // All windows pass over a stretch while it is in the L1 cache, and each fetches a part of the
    // next. That hides the wait for a block that another core has filled. One or two windows are
    // no more than a pass from front to back, which the processor foresees.
    constexpr std::size_t line_bytes = 64;
    const bool prefetches = windows.size() > 2 && stride <= 256;
    const std::size_t stretch =
        std::max<std::size_t>((prefetches ? 4096 : 16384) / stride, 16) * stride;
    const std::size_t part = prefetches ? stretch / windows.size() : 0;
    for (std::size_t at = 0; at < records.size(); at += stretch) {
        std::size_t fetched = at + stretch;
        for (VectorSlice& window : windows) {
            for (const std::size_t end = std::min(fetched + part, records.size()); fetched < end;
                 fetched += line_bytes) {
                __builtin_prefetch(&records[fetched]);
            }
            kernel.sweep(window, records.subspan(at, std::min(stretch, records.size() - at)),
                         stride);
        }
    }
    for (std::size_t i = 0; i < found.size(); ++i) {
        if (window_of[i] == no_window) {
            continue;
        }
        const Column& column = layout.bounded[i];
        const VectorSlice& window = windows[window_of[i]];
        const std::size_t at = column.offset - window.offset;
        found[i] = {ordinal_at(column.field->type, &window.min[at]),
                    ordinal_at(column.field->type, &window.max[at])};
        if (is_in_doubt(window, at, found[i], no_extremes(column.field->type))) {
            found[i] = without_nans(column, records, stride);
        }
    }
    return found;
}

}  // namespace hlog

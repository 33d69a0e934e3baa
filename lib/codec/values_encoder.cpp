#include <algorithm>
#include <cstring>
#include <optional>

#include "codec/byte_planes.hpp"
#include "codec/repeats.hpp"
#include "codec/sample.hpp"
#include "codec/values.hpp"

namespace hlog::codec {
namespace {

/// The encodings of one chunk, outermost first. What is absent is picked from a sample.
struct Recipe {
    std::optional<bool> repeats{};
    std::optional<bool> dictionary{};
    std::optional<Encoding> last{};
};

/// Up to 255 values, and a quick way to find them.
template <class T>
class Dictionary {
public:
    static constexpr std::uint8_t absent = 255;

    explicit Dictionary(const CommonValues<T>& common) {
        slots_.fill(absent);
        for (std::size_t i = 0; i < common.size; ++i) {
            find_or_add(common.values[i].second);
        }
    }

    [[nodiscard]] std::span<const T> entries() const { return {entries_.data(), size_}; }

    /// Gives each value its index, and returns how many are absent and went to `others`.
    /// With `grow`, new values are added while there is room.
    std::size_t look_up(std::span<const T> values, bool grow, std::uint8_t* indices, T* others) {
        std::size_t missing = 0;
        std::size_t i = 0;
        for (; grow && size_ < absent && i < values.size(); ++i) {
            const T value = values[i];
            const std::uint8_t index = slots_[hash_slot(value, slot_bits)];
            indices[i] = entries_[index] == value && index != absent ? index : find_or_add(value);
        }
        // No branch, since it could not be predicted. A value that lost its slot counts as absent.
        const std::size_t count = values.size();
#pragma GCC unroll 4
        for (; i < count; ++i) {
            const T value = others[missing] = values[i];
            const std::uint8_t slot = slots_[hash_slot(value, slot_bits)];
            const std::uint8_t index = slot | (0 - static_cast<unsigned>(entries_[slot] != value));
            indices[i] = index;
            missing += (index + 1U) >> 8;
        }
        return missing;
    }

private:
    static constexpr int slot_bits = 12;

    std::uint8_t find_or_add(T value) {
        std::size_t slot = hash_slot(value, slot_bits);
        while (slots_[slot] != absent && entries_[slots_[slot]] != value) {
            slot = (slot + 1) % slots_.size();
        }
        if (slots_[slot] == absent) {
            entries_[size_] = value;
            slots_[slot] = static_cast<std::uint8_t>(size_++);
        }
        return slots_[slot];
    }

    std::array<std::uint8_t, 1 << slot_bits> slots_;
    std::array<T, 256> entries_{};
    std::size_t size_ = 0;
};

template <class T>
class ValuesEncoder {
public:
    ValuesEncoder(bool is_float, StreamEncoder& streams, Scratch& scratch)
        : is_float_(is_float), streams_(streams), scratch_(scratch) {}

    /// Fills in what `recipe` leaves open, as far as it matters. Returns the end. Without
    /// `habits`, each stream is as short as it can be.
    std::byte* encode(std::span<const T> values, Recipe& recipe, Habits* habits, std::byte* out) {
        recipe_ = &recipe;
        habits_ = habits;
        most_values_ = values.size();
        out_ = out;
        if (std::memcmp(values.data(), values.data() + 1, values.size_bytes() - sizeof(T)) == 0) {
            constant(values[0]);
        } else if (decide(recipe.repeats,
                          [&] { return Sample<T>(values).repeats() > least_repeats; })) {
            dictionary_or_lower(repeats(values));
        } else {
            dictionary_or_lower(values);
        }
        return out_;
    }

    /// Changes one choice at a time, and keeps what makes the chunk smaller.
    std::byte* encode_thoroughly(std::span<const T> values, std::byte* out) {
        const auto try_out = [&](Recipe& recipe) {
            Habits fresh{};
            return encode(values, recipe, &fresh, out);
        };
        Recipe best;
        const std::byte* least = try_out(best);
        const auto consider = [&](Recipe other) {
            if (const std::byte* end = try_out(other); end < least) {
                least = end;
                best = other;
            }
        };
        if (best.repeats) {
            consider({!*best.repeats});
            consider({best.repeats, !best.dictionary.value_or(false)});
        }
        const std::optional<Encoding> first = best.last;
        for (const Encoding last : {Encoding::plain, Encoding::planes, Encoding::differences}) {
            if (first && last != first) {
                consider({best.repeats, best.dictionary, last});
            }
        }
        return encode(values, best, nullptr, out);
    }

private:
    // Narrow values gain little by it, since zstd finds their runs too.
    static constexpr double least_repeats = sizeof(T) >= 4 ? 0.1 : 0.75;
    static constexpr float least_coverage = 0.1F;

    template <class Choice, class Guess>
    static Choice decide(std::optional<Choice>& choice, Guess guess) {
        if (!choice) {
            choice = guess();
        }
        return *choice;
    }

    void put_byte(auto value) { *out_++ = static_cast<std::byte>(value); }

    void put_stream(ByteView bytes, Habit Habits::*habit) {
        put_stream(bytes, habits_ == nullptr ? nullptr : &(habits_->*habit));
    }

    void put_stream(ByteView bytes, Habit* habit) {
        out_ = habit == nullptr ? streams_.put_shortest(bytes, out_)
                                : streams_.put(bytes, *habit, out_);
    }

    void put_entries(std::span<const T> entries) {
        put_byte(Encoding::dictionary);
        put_byte(entries.size());
        const ByteView bytes = std::as_bytes(entries);
        out_ = std::copy(bytes.begin(), bytes.end(), out_);
    }

    void constant(const T& value) {
        put_entries({&value, 1});
        out_ = streams_.put(std::array{std::byte{0}}, Effort::none, out_);
    }

    std::span<const T> repeats(std::span<const T> values) {
        const std::size_t bytes = (values.size() + 7) / 8;
        std::byte* const bits = scratch_.bytes(Encoding::repeats, bytes);
        T* const kept = scratch_.values<T>(Encoding::repeats, most_values_);
        const std::size_t count = drop_repeats(values.data(), values.size(), bits, kept);
        put_byte(Encoding::repeats);
        put_stream({bits, bytes}, &Habits::repeats);
        return {kept, count};
    }

    /// What a sample says of the encodings that nest nothing but planes.
    struct Costs {
        explicit Costs(std::span<const T> values)
            : sample(values),
              common(sample.values()),
              planes(sample.values()),
              differences(sample.differences()) {}

        Sample<T> sample;
        CommonValues<T> common;
        PlaneCosts<T> planes;
        PlaneCosts<T> differences;
    };

    void dictionary_or_lower(std::span<const T> values) {
        const Costs costs(values);
        const CommonValues<T>& common = costs.common;
        const auto pays = [&] {
            // The costs of planes are too low where one value is very common, and so are of use
            // only for integers, whose planes are few, and for floats that rise in even steps.
            const float otherwise = std::min(costs.planes.total, costs.differences.total);
            return sizeof(T) > 1 && common.coverage > least_coverage &&
                   (is_float_ ? common.index_bits < costs.differences.total + 2
                              : common.index_bits + (1 - common.coverage) * otherwise < otherwise);
        };
        if (!decide(recipe_->dictionary, pays)) {
            return last(values, costs);
        }
        auto* const indices = scratch_.bytes(Encoding::dictionary, most_values_);
        T* const others = scratch_.values<T>(Encoding::dictionary, most_values_);
        Dictionary<T> dictionary(common);
        // A few common values among noise are all there is to find; many point to more.
        const bool grow = common.coverage > 0.95F || common.size >= 6;
        const std::span<const T> rest(
            others,
            dictionary.look_up(values, grow, reinterpret_cast<std::uint8_t*>(indices), others));
        put_entries(dictionary.entries());
        put_stream({indices, values.size()}, &Habits::indices);
        if (!rest.empty()) {
            last(rest, Costs(rest));
        }
    }

    void last(std::span<const T> values, const Costs& costs) {
        const bool recurring = costs.common.coverage > least_coverage;
        const bool guessed = !recipe_->last;
        const Encoding encoding = decide(recipe_->last, [&] {
            return costs.differences.total + 1 < costs.planes.total ? Encoding::differences
                                                                    : Encoding::planes;
        });
        std::byte* const begin = out_;
        if (encoding == Encoding::plain) {
            return plain(values);
        }
        if (encoding == Encoding::differences) {
            planes(differences(values), costs.differences, &Habits::differences);
        } else {
            planes(values, costs.planes, &Habits::planes);
        }
        // Floats that recur, and are too many for a dictionary, may do better whole.
        if (guessed && recurring && is_float_) {
            std::byte* const end = out_;
            auto* const trial = scratch_.values<std::byte>(Encoding::plain, values.size_bytes());
            out_ = trial;
            plain(values);
            const bool smaller = out_ - trial < end - begin;
            out_ = smaller ? std::copy(trial, out_, begin) : end;
            recipe_->last = smaller ? Encoding::plain : encoding;
        }
    }

    void plain(std::span<const T> values) {
        put_byte(Encoding::plain);
        put_stream(std::as_bytes(values), &Habits::plain);
    }

    std::span<const T> differences(std::span<const T> values) {
        T* const found = scratch_.values<T>(Encoding::differences, most_values_);
        found[0] = zigzag_difference<T>(values[0], 0);
        for (std::size_t i = 1; i < values.size(); ++i) {
            found[i] = zigzag_difference(values[i], values[i - 1]);
        }
        put_byte(Encoding::differences);
        return {found, values.size()};
    }

    void planes(std::span<const T> values, const PlaneCosts<T>& costs,
                std::array<Habit, 8> Habits::*habits) {
        auto* const all = scratch_.values<std::byte>(Encoding::planes, most_values_ * sizeof(T));
        split_planes(std::as_bytes(values).data(), values.size(), sizeof(T), all);
        put_byte(Encoding::planes);
        for (std::size_t plane = 0; plane < sizeof(T); ++plane) {
            const ByteView bytes(all + plane * values.size(), values.size());
            if (habits_ != nullptr && is_float_ && costs.bits[plane] == costs.noise) {
                out_ = streams_.put(bytes, Effort::none, out_);
            } else {
                put_stream(bytes, habits_ == nullptr ? nullptr : &(habits_->*habits)[plane]);
            }
        }
    }

    bool is_float_;
    StreamEncoder& streams_;
    Scratch& scratch_;
    Recipe* recipe_ = nullptr;
    Habits* habits_ = nullptr;
    std::size_t most_values_ = 0;
    std::byte* out_ = nullptr;
};

}  // namespace

std::byte* encode_values(const std::byte* values, std::size_t count, const ChunkPlace& place,
                         Habits* habits, StreamEncoder& streams, Scratch& scratch, std::byte* out) {
    std::byte* const end = with_width(place.width, [&]<class T>(T /*type*/) {
        ValuesEncoder<T> encoder(place.is_float, streams, scratch);
        const std::span typed(reinterpret_cast<const T*>(values), count);
        // Text is bytes already, in which zstd finds the words that recur.
        Recipe recipe = place.width == 1 ? Recipe{false, false, Encoding::plain} : Recipe{};
        return habits == nullptr ? encoder.encode_thoroughly(typed, out)
                                 : encoder.encode(typed, recipe, habits, out);
    });
    const std::size_t bytes = count * place.width;
    if (end <= out + 1 + size_prefix_bytes + bytes) {
        return end;
    }
    *out = static_cast<std::byte>(Encoding::plain);
    return streams.put({values, bytes}, Effort::none, out + 1);
}

}  // namespace hlog::codec

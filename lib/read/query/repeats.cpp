#include "read/query/repeats.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "model/id_set.hpp"

namespace hlog::read {
namespace {

/// What is known of the IDs of some histories of one batch. Each is one of the places `min`,
/// `min + stride`, ... `max`, and both `min` and `max` are among them.
struct IdSpan {
    std::uint64_t batch;
    std::uint64_t min;
    std::uint64_t max;
    std::uint64_t stride;  ///< 0 if there is one place.
    std::uint64_t count;   ///< Of histories.

    [[nodiscard]] std::uint64_t steps() const { return stride == 0 ? 0 : (max - min) / stride; }
    [[nodiscard]] std::uint64_t residue() const { return stride == 0 ? min : min % stride; }

    /// More histories than places: some ID repeats.
    [[nodiscard]] bool overfull() const { return count - 1 > steps(); }

    /// Every place is taken, or else some ID repeats anyway.
    [[nodiscard]] bool full() const { return count - 1 == steps(); }

    [[nodiscard]] bool surely_has(std::uint64_t id) const {
        return id == min || id == max ||
               (min < id && id < max && full() && id % stride == residue());
    }
};

IdSpan joined(const IdSpan& a, const IdSpan& b) {
    const auto [low, high] = std::minmax(a.min, b.min);
    return {a.batch, low, std::max(a.max, b.max),
            std::gcd(std::gcd(a.stride, b.stride), high - low), a.count + b.count};
}

/// Whether two spans of several places each have a place in common. `b` starts within `a`.
bool places_meet(const IdSpan& a, const IdSpan& b) {
    if (a.stride == b.stride) {
        return a.residue() == b.residue();
    }
    // Euclid's algorithm, extended: b.stride * factor equals divisor, modulo a.stride.
    __extension__ using Signed = __int128;
    __extension__ using Unsigned = unsigned __int128;
    std::uint64_t divisor = a.stride;
    Signed factor = 0;
    Signed next_factor = 1;
    for (std::uint64_t rest = b.stride; rest != 0; divisor = std::exchange(rest, divisor % rest)) {
        factor = std::exchange(next_factor, factor - next_factor * (divisor / rest));
    }
    // The fewest steps of `b` that lead from its start to a place of `a`.
    const std::uint64_t gap = a.stride - (b.min - a.min) % a.stride;
    const std::uint64_t period = a.stride / divisor;
    const auto inverse = static_cast<Unsigned>((factor % period + period) % period);
    const Unsigned steps = inverse * (gap / divisor) % period;
    return gap % divisor == 0 && steps * b.stride <= std::min(a.max, b.max) - b.min;
}

/// Whether two spans of a batch prove a repeat. `b` starts within `a`.
bool collide(const IdSpan& a, const IdSpan& b) {
    return a.surely_has(b.min) || a.surely_has(b.max) || b.surely_has(a.max) ||
           (a.stride != 0 && b.stride != 0 && a.full() && b.full() && places_meet(a, b));
}

/// Takes spans in any order, and looks for repeats within and between them.
class SpanChecker {
public:
    void add(const IdSpan& span) {
        if (span.overfull()) {
            found = span.batch;
        } else if (!extend_last(span)) {
            spans_.push_back(span);
        }
        if (spans_.size() == most_spans) {
            check();
            make_room();
        }
    }

    void check() {
        check_equal_strides();
        std::ranges::sort(spans_, {}, [](const IdSpan& s) { return std::pair(s.batch, s.min); });
        check_counts();
        check_pairs();
    }

    std::optional<std::uint64_t> found;  ///< A batch with repeats.

private:
    static constexpr std::size_t most_spans = 1 << 18;

    /// A writer's next block mostly goes on where its last one ended.
    bool extend_last(const IdSpan& span) {
        if (spans_.empty() || spans_.back().batch != span.batch || spans_.back().max >= span.min ||
            !joined(spans_.back(), span).full()) {
            return false;
        }
        spans_.back() = joined(spans_.back(), span);
        return true;
    }

    /// Compares all full spans of one stride, however many ranks were dealt IDs in turn.
    void check_equal_strides() {
        const auto kind = [](const IdSpan& s) {
            return std::tuple(s.batch, s.stride, s.residue(), s.full());
        };
        std::ranges::sort(spans_, {}, [&](const IdSpan& s) { return std::pair(kind(s), s.min); });
        for (std::size_t i = 1; i < spans_.size(); ++i) {
            const IdSpan& before = spans_[i - 1];
            if (before.full() && kind(before) == kind(spans_[i]) && spans_[i].min <= before.max) {
                found = before.batch;
            }
        }
    }

    /// Counts histories against places, over each stretch of spans that overlap.
    void check_counts() {
        std::optional<IdSpan> stretch;
        for (const IdSpan& span : spans_) {
            const bool overlaps =
                stretch && stretch->batch == span.batch && span.min <= stretch->max;
            stretch = overlaps ? joined(*stretch, span) : span;
            if (stretch->overfull()) {
                found = span.batch;
            }
        }
    }

    /// Compares each span with those that start within it; of very many, with the nearest.
    void check_pairs() {
        const std::size_t reach = 16 * most_spans / (spans_.size() + 1);
        for (std::size_t i = 0; i < spans_.size() && !found; ++i) {
            const IdSpan& a = spans_[i];
            for (std::size_t j = i + 1; j < std::min(spans_.size(), i + reach) &&
                                        spans_[j].batch == a.batch && spans_[j].min <= a.max;
                 ++j) {
                if (collide(a, spans_[j])) {
                    found = a.batch;
                }
            }
        }
    }

    /// After `check`: keeps one span for each batch, and of very many batches the first.
    void make_room() {
        std::size_t last = 0;
        for (std::size_t i = 1; i < spans_.size(); ++i) {
            if (spans_[i].batch == spans_[last].batch) {
                spans_[last] = joined(spans_[last], spans_[i]);
            } else {
                spans_[++last] = spans_[i];
            }
        }
        spans_.resize(std::min(last + 1, most_spans / 2));
    }

    std::vector<IdSpan> spans_;
};

/// The block's IDs within `range`; nothing if it has none, or its summary cannot tell.
std::optional<IdSpan> span_of(const format::Summary& summary, const Range& range) {
    const format::IdCover& ids = summary.ids;
    if (ids.empty()) {
        return std::nullopt;
    }
    IdSpan span{summary.batch_min, ids.min, ids.max,
                summary.regular || ids.residue_min == ids.residue_max ? ids.stride : 1,
                summary.histories - summary.unnamed};
    if (!range.contains(ids.min) || !range.contains(ids.max)) {
        const IdRun part =
            summary.regular ? clip({ids.min, ids.stride, span.count}, range) : IdRun{};
        if (part.count == 0) {
            return std::nullopt;
        }
        span = {span.batch, part.first, last_id(part), part.stride, part.count};
    }
    span.stride = span.min == span.max ? 0 : span.stride;
    return span;
}

}  // namespace

bool has_repeats(const Chunk& chunk, const Layout& layout) {
    const std::span<const IdRun> runs = chunk.empty;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        if ((runs[i].count > 1 && runs[i].stride == 0) ||
            (i > 0 && runs[i].first == last_id(runs[i - 1]))) {
            return true;
        }
    }
    bool found = false;
    std::optional<std::uint64_t> previous;
    auto run = runs.begin();
    chunk.for_each_history([&](std::span<const std::byte> history) {
        const std::uint64_t id = layout.id(history.data());
        found |= std::exchange(previous, id) == id;
        while (run != runs.end() && last_id(*run) < id) {
            ++run;
        }
        if (run != runs.end() && run->first <= id) {
            found |= run->stride <= 1 || (id - run->first) % run->stride == 0;
        }
    });
    return found;
}

std::optional<std::uint64_t> batch_with_repeats(const std::shared_ptr<detail::Source>& source,
                                                const Query& query) {
    SpanChecker checker;
    for (IndexWalk walk(source, source->catalog(), query); !checker.found && walk.next();) {
        const format::Entry& entry = walk.entry();
        if (!entry.is_block) {
            walk.enter();
        } else if (const auto span =
                       span_of(entry.summary, query.history.value_or(Range{0, UINT64_MAX}));
                   span && !source->has_dropped(walk.run(), entry)) {
            checker.add(*span);
        }
    }
    checker.check();
    return checker.found;
}

}  // namespace hlog::read

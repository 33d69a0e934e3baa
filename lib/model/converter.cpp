#include <hlog/converter.hpp>

#include <algorithm>
#include <limits>
#include <map>

#include "model/element.hpp"
#include "model/message.hpp"
#include "model/unit.hpp"

namespace hlog {

/// One action on each record. A `copy` counts bytes; the others count elements.
struct ConversionStep {
    enum class Kind : std::uint8_t { copy, widen, boolean, text };

    Kind kind;
    std::size_t from;
    std::size_t to;
    std::size_t count;
    const Field* source;
    const Field* target;
};

namespace {

/// A stretch of records on either side.
struct Rows {
    const std::byte* from;
    std::size_t from_stride;
    std::byte* to;
    std::size_t to_stride;
    std::size_t count;

    template <class Move>
    void each(const ConversionStep& step, Move move) const {
        const Rows rows = *this;  // A local copy cannot alias the bytes being written.
        const std::byte* source = rows.from + step.from;
        std::byte* target = rows.to + step.to;
        for (std::size_t row = 0; row < rows.count; ++row) {
            move(source + row * rows.from_stride, target + row * rows.to_stride);
        }
    }
};

int digits(Type type) {
    return type == Type::boolean ? 1 : with_number_type(type, [](auto x) {
        return std::numeric_limits<decltype(x)>::digits;
    });
}

bool holds_every_value(const Field& from, const Field& to) {
    if (from.type >= Type::text || to.type >= Type::boolean) {
        return from.type == to.type && (from.type != Type::text || from.size <= to.size);
    }
    if (is_integer(to.type) &&
        (is_float(from.type) || (is_signed(from.type) && !is_signed(to.type)))) {
        return false;
    }
    return digits(from.type) <= digits(to.type);
}

/// Copies from `Piece` to 2 * `Piece` bytes as two pieces, which may overlap. For one record, that
/// is several times as fast as a call to `memcpy`.
template <std::size_t Piece>
void copy_ends(const ConversionStep& step, const Rows& rows) {
    rows.each(step, [last = step.count - Piece](const std::byte* from, std::byte* to) {
        std::memcpy(to, from, Piece);
        std::memcpy(to + last, from + last, Piece);
    });
}

void copy(const ConversionStep& step, const Rows& rows) {
    if (step.count <= 2) {
        copy_ends<1>(step, rows);
    } else if (step.count <= 4) {
        copy_ends<2>(step, rows);
    } else if (step.count <= 8) {
        copy_ends<4>(step, rows);
    } else if (step.count <= 16) {
        copy_ends<8>(step, rows);
    } else if (step.count <= 32) {
        copy_ends<16>(step, rows);
    } else if (step.count <= 64) {
        copy_ends<32>(step, rows);
    } else if (step.count <= 128) {
        copy_ends<64>(step, rows);
    } else {
        rows.each(step, [n = step.count](auto* from, auto* to) { std::memcpy(to, from, n); });
    }
}

template <class From, class To, class Stored = To>
void cast(const ConversionStep& step, const Rows& rows) {
    rows.each(step, [count = step.count](const std::byte* from, std::byte* to) {
        for (std::size_t i = 0; i < count; ++i) {
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): int8 is a number here.
            const Stored value = static_cast<To>(load<From>(from + i * sizeof(From)));
            std::memcpy(to + i * sizeof value, &value, sizeof value);
        }
    });
}

void widen(const ConversionStep& step, const Rows& rows) {
    with_number_type(step.source->type, [&]<class From>(From /*type*/) {
        with_number_type(step.target->type, [&]<class To>(To /*type*/) {
            if constexpr (sizeof(From) <= sizeof(To)) {
                cast<From, To>(step, rows);
            }
        });
    });
}

void copy_text(const ConversionStep& step, const Rows& rows) {
    const Field& source = *step.source;
    const Field& target = *step.target;
    const char fill = target.padding == TextPadding::blank ? ' ' : '\0';
    rows.each(step, [&](const std::byte* from, std::byte* to) {
        for (std::size_t i = 0; i < step.count; ++i, from += source.size, to += target.size) {
            std::string_view text(reinterpret_cast<const char*>(from), source.size);
            text =
                text.substr(0, source.padding == TextPadding::nul ? text.find_last_not_of('\0') + 1
                                                                  : text.find('\0'));
            if (source.padding == TextPadding::blank) {
                text = text.substr(0, text.find_last_not_of(' ') + 1);
            }
            std::memcpy(to, from, text.size());
            std::memset(to + text.size(), fill, target.size - text.size());
        }
    });
}

}  // namespace

struct Converter::Plan {
    Schema from;
    Schema to;
    std::vector<ConversionStep> steps{};
    bool only_copies = false;
    /// Each step passes over this many records, which stay in the L1 cache.
    std::size_t stretch = 8192 / std::max(from.record_bytes(), to.record_bytes()) + 1;

    /// On either side. A member that has no unit has that of the structure around it.
    struct Units {
        std::string_view from;
        std::string_view to;
    };

    void match(const std::vector<Field>& sources, std::size_t from_base,
               const std::vector<Field>& targets, std::size_t to_base, const std::string& prefix,
               const Units& outer) {
        std::map<std::string_view, const Field*> by_name;
        for (const Field& source : sources) {
            by_name[source.name] = &source;
        }
        for (const Field& target : targets) {
            const auto found = by_name.find(target.name);
            if (found == by_name.end()) {
                std::string known;
                for (std::size_t i = 0; i < std::min<std::size_t>(sources.size(), 20); ++i) {
                    known += message(i == 0 ? "" : ", ", prefix, sources[i].name);
                }
                raise(ErrorCode::mismatch, "there is no field '", prefix, target.name, "' among ",
                      known, sources.size() > 20 ? ", ..." : "");
            }
            add(*found->second, from_base + found->second->offset, target, to_base + target.offset,
                prefix + target.name, outer);
        }
    }

    void add(const Field& source, std::size_t from_at, const Field& target, std::size_t to_at,
             const std::string& path, const Units& outer) {
        const Units units{source.unit.empty() ? outer.from : source.unit,
                          target.unit.empty() ? outer.to : target.unit};
        const bool same_bits = source.type == target.type ||
                               (source.key && is_integer(target.type) && target.size == 8);
        if (source.shape != target.shape) {
            raise(ErrorCode::mismatch, "field '", path, "' has another shape, of ",
                  source.elements(), " elements in ", source.shape.size(), " dimensions");
        }
        if (!(source.key && same_bits) && !holds_every_value(source, target)) {
            raise(ErrorCode::mismatch, "field '", path, "' is ", to_string(source.type), " of ",
                  source.size, " bytes, which does not fit ", to_string(target.type), " of ",
                  target.size, " bytes");
        }
        ConversionStep step{ConversionStep::Kind::widen, from_at, to_at,
                            source.elements(),           &source, &target};
        if (source.type == Type::structure) {
            for (std::size_t i = 0; i < step.count; ++i) {
                match(source.fields, from_at + i * source.size, target.fields,
                      to_at + i * target.size, path + ".", units);
            }
            return;
        }
        require_unit(path, units.from, units.to);
        if (target.type == Type::boolean) {
            step.kind = ConversionStep::Kind::boolean;
        } else if (target.type == Type::text &&
                   (source.size != target.size || source.padding != TextPadding::nul ||
                    target.padding == TextPadding::blank)) {
            step.kind = ConversionStep::Kind::text;
        } else if (same_bits) {
            step.kind = ConversionStep::Kind::copy;
            step.count *= source.size;
        }
        if (!extend_last(step)) {
            steps.push_back(step);
        }
    }

    bool extend_last(const ConversionStep& step) {
        if (steps.empty() || step.kind != ConversionStep::Kind::copy) {
            return false;
        }
        ConversionStep& last = steps.back();
        if (last.kind != step.kind || last.from + last.count != step.from ||
            last.to + last.count != step.to) {
            return false;
        }
        last.count += step.count;
        return true;
    }

    void run(const Rows& rows) const {
        for (const ConversionStep& step : steps) {
            switch (step.kind) {
                case ConversionStep::Kind::copy:
                    copy(step, rows);
                    break;
                case ConversionStep::Kind::widen:
                    widen(step, rows);
                    break;
                case ConversionStep::Kind::boolean:
                    cast<std::uint8_t, bool, std::uint8_t>(step, rows);
                    break;
                case ConversionStep::Kind::text:
                    copy_text(step, rows);
                    break;
            }
        }
    }
};

Converter::Converter(const Schema& from, const Schema& to) {
    auto plan = std::make_shared<Plan>(Plan{from, to});
    plan->match(from.fields(), 0, to.fields(), 0, "", {});
    const ConversionStep& first = plan->steps.front();
    plan->only_copies = plan->steps.size() == 1 && first.kind == ConversionStep::Kind::copy &&
                        first.count == from.record_bytes() && first.count == to.record_bytes();
    plan_ = std::move(plan);
}

bool Converter::only_copies() const {
    return plan_->only_copies;
}

void Converter::operator()(const void* from, void* to, std::size_t count) const {
    const std::size_t from_stride = plan_->from.record_bytes();
    const std::size_t to_stride = plan_->to.record_bytes();
    if (count != 0 && only_copies()) {
        std::memcpy(to, from, count * to_stride);
        return;
    }
    const std::size_t stretch = plan_->stretch;
    for (std::size_t row = 0; row < count; row += stretch) {
        plan_->run({static_cast<const std::byte*>(from) + row * from_stride, from_stride,
                    static_cast<std::byte*>(to) + row * to_stride, to_stride,
                    std::min(stretch, count - row)});
    }
}

}  // namespace hlog

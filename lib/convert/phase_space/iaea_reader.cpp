// A record has its type in a byte, the energy, those of x, y, z, u, v and the weight that are not
// constant, the extra floats and the extra longs. Of w it has only the sign.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "convert/phase_space/formats.hpp"
#include "convert/phase_space/iaea.hpp"
#include "convert/phase_space/iaea_header.hpp"
#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert::phase_space {

namespace {

constexpr std::size_t w_column = 5;
constexpr std::uint64_t most_extras = 100;  ///< Of each kind. IAEA's library takes 10.

/// Refuses a line whose comment, such as "Constant Z", says that it is of another column.
void require_label(const IaeaHeader::Line& line, std::string_view column) {
    const std::string comment = lower_case(trimmed(line.comment));
    for (const std::string_view other : iaea_columns) {
        const std::string name = lower_case(other);
        if (other != column &&
            (comment == "constant " + name || comment.starts_with(name + " is stored"))) {
            refuse_content("the header has ", in_quotes(trimmed(line.comment)),
                           " where the line for ", column, " is due");
        }
    }
}

class IaeaSource : public Source {
public:
    IaeaSource(Input input, const IaeaHeader& header) : Source(std::move(input)) {
        if (const auto type = header.count("FILE_TYPE"); type && type->count != 0) {
            raise(ErrorCode::unsupported, "its $FILE_TYPE is ", type->count,
                  ", an event generator, where a phase space has 0");
        }
        read_contents(header.values("RECORD_CONTENTS"));
        read_constants(header.values("RECORD_CONSTANT"));
        read_byte_order(header.count("BYTE_ORDER"));
        histories = header.count("ORIG_HISTORIES");
        particles = header.count("PARTICLES");
        for (const IaeaKind& kind : iaea_kinds) {
            if (std::optional<Claim> claim = header.count(kind.block)) {
                particles_by_code[kind.pdgcode] = std::move(*claim);
            }
        }
        check_sizes(header.count("RECORD_LENGTH"), header.count("CHECKSUM"));
        for (const std::string_view block : iaea_descriptions) {
            if (std::string text = header.text(block); !text.empty()) {
                attributes["iaea." + lower_case(block)] = std::move(text);
            }
        }
        has_true_marks_ = !header.has(iaea_ungrouped_block);
    }

    bool next(Record& record) override {
        const std::string_view bytes = data.bytes(record_bytes_);
        if (bytes.empty()) {
            return false;
        }
        Unpacker unpacker(bytes, order_);
        const int type = unpacker.take<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse)
        if (type == 0 || std::abs(type) > std::ssize(iaea_kinds)) {
            refuse_content("its particle type is ", type, ", where the format has 1 to 5");
        }
        const auto energy = unpacker.take<float>();
        std::array<double, iaea_columns.size()> values{};
        for (std::size_t at = 0; at < values.size(); ++at) {
            values[at] = stored_[at] && at != w_column ? unpacker.take<float>() : constants_[at];
        }
        const auto& [x, y, z, u, v, w, weight] = values;
        record.particle = {.pdgcode = iaea_kinds[std::abs(type) - 1].pdgcode,
                           .ekin = std::abs(energy),
                           .x = x,
                           .y = y,
                           .z = z,
                           .weight = weight};
        record.set_direction(u, v, type < 0);
        if (has_constant_w_) {
            if (std::abs(u * u + v * v + w * w - 1) > 0.01) {
                refuse_content("its U and V are ", shortest(u), " and ", shortest(v),
                               ", which make no unit vector with the header's constant W of ",
                               shortest(w));
            }
            record.particle.uz = w;
        }
        record.new_histories = std::signbit(energy) && has_true_marks_ ? 1 : 0;
        for (std::size_t at = 0; at < extra_floats_; ++at) {
            record.add_extra(unpacker.take<float>());
        }
        for (const std::uint64_t long_type : long_types_) {
            const auto value = unpacker.take<std::int32_t>();
            if (long_type != iaea_history_increment) {
                record.add_extra(value);
            } else if (value < 0) {
                refuse_content("its incremental history number is ", value);
            } else if (value > 0) {
                record.new_histories = static_cast<std::uint64_t>(value);
            }
        }
        return true;
    }

private:
    void read_contents(const std::vector<IaeaHeader::Line>& lines) {
        std::vector<std::uint64_t> numbers;
        numbers.reserve(lines.size());
        for (const IaeaHeader::Line& line : lines) {
            numbers.push_back(count_in(line.number(), "a line of the header's $RECORD_CONTENTS"));
        }
        constexpr std::size_t fixed = iaea_columns.size() + 2;
        if (numbers.size() < fixed) {
            refuse_content("the header's $RECORD_CONTENTS has ", numbers.size(),
                           " lines, but needs ", fixed);
        }
        for (std::size_t at = 0; at < stored_.size(); ++at) {
            require_label(lines[at], iaea_columns[at]);
            if (numbers[at] > 1) {
                refuse_content("the header's $RECORD_CONTENTS gives ", numbers[at], " for whether ",
                               iaea_columns[at], " is stored, which must be 0 or 1");
            }
            stored_[at] = numbers[at] == 1;
            record_bytes_ += stored_[at] && at != w_column ? 4 : 0;
        }
        extra_floats_ = numbers[fixed - 2];
        const std::uint64_t longs = numbers[fixed - 1];
        if (extra_floats_ > most_extras || longs > most_extras) {
            raise(ErrorCode::limit, "its ", extra_floats_, " extra floats and ", longs,
                  " extra longs are past the limit of ", most_extras, " each");
        }
        record_bytes_ += 4 * (extra_floats_ + longs);
        numbers.resize(fixed + extra_floats_ + longs);  // A type that is not given is 0.
        const auto types = std::span(numbers).subspan(fixed);
        add_extras(types.first(extra_floats_), iaea_floats, Type::float32);
        add_extras(types.last(longs), iaea_longs, Type::int32);
        long_types_.assign(types.last(longs).begin(), types.last(longs).end());
    }

    void add_extras(std::span<const std::uint64_t> types, std::span<const std::string_view> names,
                    Type type) {
        std::size_t numbered = 0;
        for (const std::uint64_t index : types) {
            const std::string name(names[index < names.size() ? index : 0]);
            if (name == names[0] || std::ranges::count(extras, name, &Field::name) != 0) {
                extras.push_back({.name = message(names[0], numbered++), .type = type});
            } else if (!name.empty()) {
                extras.push_back({.name = name, .type = type, .unit = is_float(type) ? "cm" : ""});
            }
        }
    }

    void read_constants(const std::vector<IaeaHeader::Line>& lines) {
        std::vector<std::size_t> wanted;
        std::string names;
        // W is never in a record, so some writers say that it is not stored and give no constant.
        const auto missing = static_cast<std::size_t>(std::ranges::count(stored_, false));
        has_constant_w_ = !stored_[w_column] && lines.size() >= missing;
        for (std::size_t at = 0; at < stored_.size(); ++at) {
            if (at == w_column ? has_constant_w_ : !stored_[at]) {
                wanted.push_back(at);
                names += message(names.empty() ? "" : ", ", iaea_columns[at]);
            }
        }
        if (lines.size() < wanted.size()) {
            refuse_content("the header's $RECORD_CONSTANT has ", lines.size(), " values, but ",
                           wanted.size(), " are not stored: ", names);
        }
        for (std::size_t index = 0; index < wanted.size(); ++index) {
            const std::string_view name = iaea_columns[wanted[index]];
            // People add and reorder lines. The comment that the library writes says what is meant.
            const auto labelled = std::ranges::find_if(lines, [&](const IaeaHeader::Line& line) {
                return lower_case(trimmed(line.comment)) == "constant " + lower_case(name);
            });
            const IaeaHeader::Line& line = labelled != lines.end() ? *labelled : lines[index];
            require_label(line, name);
            if (&line != &lines[index]) {
                notes.push_back(message("the constant ", name, " is taken from the line whose ",
                                        "comment names it, though it is out of its place"));
            } else if (labelled == lines.end() && lines.size() > wanted.size()) {
                notes.push_back(
                    message("$RECORD_CONSTANT has more values than needed; the constant ", name,
                            " is taken to be ", in_quotes(line.text)));
            }
            const std::optional<double> value = real_in(line.number());
            if (!value || !std::isfinite(*value)) {
                refuse_content("the header's constant ", name, " is ", in_quotes(line.text),
                               "; write it as a number such as 80.5");
            }
            constants_[wanted[index]] = *value;
        }
    }

    void read_byte_order(const std::optional<Claim>& order) {
        if (order && order->count != 1234 && order->count != 4321) {
            refuse_content("the header's $BYTE_ORDER is ", order->count,
                           ", but must be 1234 or 4321");
        }
        order_ = order && order->count == 4321 ? std::endian::big : std::endian::little;
    }

    void check_sizes(const std::optional<Claim>& length, const std::optional<Claim>& checksum) {
        // With a constant w, IAEA's library states 4 bytes fewer than it writes.
        const std::uint64_t understated = record_bytes_ - (stored_[w_column] ? 0 : 4);
        if (length && length->count != record_bytes_ && length->count != understated) {
            refuse_content("the header gives ", length->count,
                           " for $RECORD_LENGTH, but its $RECORD_CONTENTS make ", record_bytes_);
        }
        require_records(record_bytes_);
        if (checksum && checksum->count != 0 && checksum->count != data.size() &&
            checksum->count != data.size() / record_bytes_ * understated) {
            refuse_content("the header gives ", checksum->count,
                           " for $CHECKSUM, but the file has ", data.size(),
                           " bytes; copy it again, or correct the header");
        }
    }

    std::array<bool, iaea_columns.size()> stored_{};
    std::array<double, iaea_columns.size()> constants_{};
    bool has_constant_w_ = false;
    bool has_true_marks_ = true;
    std::uint64_t extra_floats_ = 0;
    std::vector<std::uint64_t> long_types_;
    std::size_t record_bytes_ = 1 + 4;
    std::endian order_ = std::endian::little;
};

}  // namespace

std::unique_ptr<Source> iaea_source(Input data, const std::vector<std::string>& header) {
    return std::make_unique<IaeaSource>(std::move(data), IaeaHeader(header));
}

}  // namespace hlog::convert::phase_space

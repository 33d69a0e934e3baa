// TOPAS's text and binary phase spaces. The header lists the columns.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "convert/phase_space/formats.hpp"
#include "convert/phase_space/topas_header.hpp"
#include "convert/support.hpp"
#include "convert/text.hpp"
#include "convert/units.hpp"

namespace hlog::convert::phase_space {

namespace {

/// A column that goes into the particle.
struct Role {
    std::string_view name;  ///< Of `TopasHeader::Column::field`.
    std::string_view unit{};
};

constexpr std::array<Role, 11> topas_roles = {{
    {"position_x", "cm"},
    {"position_y", "cm"},
    {"position_z", "cm"},
    {"direction_cosine_x"},
    {"direction_cosine_y"},
    {"energy", "MeV"},
    {"weight"},
    {"particle_type"},
    {"negative_z_cosine_flag"},
    {"new_history_flag"},
    {"time_of_flight", "ms"},  // The only one that may be missing.
}};

std::int32_t integer_of(double value, std::string_view what) {
    if (!(value >= INT32_MIN && value <= INT32_MAX && value == std::floor(value))) {
        refuse_content("its ", what, " is ", shortest(value), ", which is no 32-bit integer");
    }
    return static_cast<std::int32_t>(value);
}

bool is_blank(std::string_view line) {
    const std::string_view text = trimmed(line);
    return text.empty() || text.starts_with('#');
}

bool flag_of(double value) {
    if (value != 0 && value != 1) {
        refuse_content("it has a flag of ", shortest(value), ", which must be 0 or 1");
    }
    return value == 1;
}

class TopasSource : public Source {
public:
    TopasSource(Input input, const TopasHeader& header)
        : Source(std::move(input)), binary_(header.binary) {
        histories = header.histories;
        histories_with_particles = header.histories_with_particles;
        particles = header.particles;
        particles_by_code = header.particles_by_code;
        record_name = binary_ ? "record" : "line";
        if (!binary_) {
            std::optional<std::string_view> line = data.line();
            while (line && is_blank(*line)) {
                line = data.line();
            }
            split(line.value_or(""), words_);
            data.seek(0);
        }
        for (const TopasHeader::Column& column : header.columns) {
            add_column(column, slots_.size() < words_.size() && !real_in(words_[slots_.size()]));
        }
        for (std::size_t role = 0; role + 1 < topas_roles.size(); ++role) {
            if (std::ranges::count(slots_, role, &Slot::role) == 0) {
                std::string title(topas_roles[role].name);
                std::ranges::replace(title, '_', ' ');
                refuse_content("it is no phase space, as its header lists no column '", title, "'");
            }
        }
        if (binary_) {
            check_sizes(header.record_bytes);
        }
    }

    bool next(Record& record) override {
        values_ = {};
        if (binary_) {
            const std::string_view bytes = data.bytes(record_bytes_);
            if (bytes.empty()) {
                return false;
            }
            unpack(bytes, record);
        } else {
            const std::optional<std::string_view> line = data.line();
            if (!line) {
                return false;
            }
            if (is_blank(*line)) {
                record.is_particle = false;
                return true;
            }
            parse(*line, record);
        }
        const auto& [x, y, z, ux, uy, energy, weight, type, backwards, first, time] = values_;
        // A negative weight stands for that many empty histories, and -0 for none.
        if (weight < 0 || (std::signbit(weight) && type == 0)) {
            if (!flag_of(first) || !(weight > -0x1p32)) {
                refuse_content("its weight is ", shortest(weight),
                               ", but it does not stand for empty histories");
            }
            record.is_particle = false;
            // Text has 6 digits. The count must not be rounded up, past the header's total.
            record.new_histories = std::llround(-weight * (weight > -1e6 ? 1 : 1 - 1e-5));
            return true;
        }
        if (energy < 0) {
            refuse_content("its energy is negative: ", shortest(energy));
        }
        record.particle = {.pdgcode = integer_of(type, "particle type"),
                           .ekin = energy,
                           .x = x,
                           .y = y,
                           .z = z,
                           .time = time,
                           .weight = weight};
        record.set_direction(ux, uy, flag_of(backwards));
        record.new_histories = flag_of(first) ? 1 : 0;
        return true;
    }

private:
    /// A column, and where its values go.
    struct Slot {
        TopasHeader::Column column;
        std::optional<std::size_t> role{};  ///< Absent for an extra field.
        double factor = 1;                  ///< To the role's unit.
    };

    /// A text header has no types, so the first line tells which extra columns hold words.
    void add_column(const TopasHeader::Column& column, bool holds_words) {
        Slot& slot = slots_.emplace_back(Slot{column});
        Field& field = slot.column.field;
        record_bytes_ += field.size;
        const auto role = static_cast<std::size_t>(
            std::ranges::find(topas_roles, field.name, &Role::name) - topas_roles.begin());
        if (role == topas_roles.size()) {
            if (holds_words) {
                field.type = Type::text;
                field.size = 32;  // TOPAS cuts them to 22 characters.
            }
            if (field.unit.find(' ') != std::string::npos) {
                field.unit.clear();  // It is a remark.
            }
            extras.push_back(field);
            const Schema vocabulary = particle_schema();
            if (field.name.empty() || std::ranges::count(extras, field.name, &Field::name) > 1 ||
                std::ranges::count(vocabulary.fields(), field.name, &Field::name) != 0) {
                extras.back().name = message("column_", slots_.size());
            }
            return;
        }
        if (std::ranges::count(slots_, role, &Slot::role) != 0) {
            refuse_content("the header lists the column ", in_quotes(column.title), " twice");
        }
        slot.role = role;
        if (const std::string_view unit = topas_roles[role].unit; !unit.empty()) {
            const std::string_view usual = unit == "ms" ? "ns" : unit;
            const auto factor = unit_factor(field.unit.empty() ? usual : field.unit, unit);
            if (!factor) {
                refuse_content("the column ", in_quotes(column.title), " has an unknown unit");
            }
            slot.factor = *factor;
        }
    }

    void check_sizes(const std::optional<Claim>& stated) const {
        if (stated && stated->count != record_bytes_) {
            refuse_content("the header gives ", stated->count, " for ", stated->name,
                           ", but its columns make ", record_bytes_);
        }
        // Records that stand for empty histories are not among the particles.
        if (data.size() % record_bytes_ != 0) {
            require_records(record_bytes_);
        }
    }

    template <class Number>
    void put(const Slot& slot, Number value, Record& record) {
        if (slot.role) {
            values_[*slot.role] = slot.factor * value;
        } else {
            record.add_extra(value);
        }
    }

    void unpack(std::string_view bytes, Record& record) {
        Unpacker unpacker(bytes, std::endian::little);
        for (const Slot& slot : slots_) {
            switch (slot.column.field.type) {
                case Type::float32:
                    put(slot, unpacker.take<float>(), record);
                    break;
                case Type::float64:
                    put(slot, unpacker.take<double>(), record);
                    break;
                case Type::int32:
                    put(slot, unpacker.take<std::int32_t>(), record);
                    break;
                default:  // A flag is 0 or 1, with or without a sign.
                    put(slot, unpacker.take<std::int8_t>(), record);
            }
        }
    }

    void parse(std::string_view line, Record& record) {
        split(line, words_);
        if (words_.size() != slots_.size()) {
            refuse_content("it has ", words_.size(),
                           " values between blanks, but the header lists ", slots_.size(),
                           " columns");
        }
        for (std::size_t at = 0; at < slots_.size(); ++at) {
            const Slot& slot = slots_[at];
            const Field& field = slot.column.field;
            const std::string_view word = words_[at];
            if (field.type == Type::text) {
                if (word.size() > field.size) {
                    raise(ErrorCode::limit, in_quotes(word), " is over ", field.size, " bytes");
                }
                const auto bytes = std::as_bytes(std::span(word));
                record.extras.insert(record.extras.end(), bytes.begin(), bytes.end());
                record.extras.resize(record.extras.size() + field.size - word.size());
            } else if (const std::optional<double> number = real_in(word); !number) {
                refuse_content("its ", in_quotes(slot.column.title), " is ", in_quotes(word),
                               ", which is no number");
            } else if (field.type == Type::int32) {
                put(slot, integer_of(*number, field.name), record);
            } else {
                put(slot, *number, record);
            }
        }
    }

    bool binary_;
    std::vector<Slot> slots_;
    std::size_t record_bytes_ = 0;  ///< In binary.
    std::array<double, topas_roles.size()> values_{};
    std::vector<std::string_view> words_;
};

}  // namespace

std::unique_ptr<Source> topas_source(Input data, const std::vector<std::string>& header) {
    return std::make_unique<TopasSource>(std::move(data), TopasHeader(header));
}

}  // namespace hlog::convert::phase_space

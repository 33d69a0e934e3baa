// No column is written as a constant, since TOPAS would ignore its value.

#include <algorithm>
#include <bit>
#include <cmath>
#include <fstream>
#include <limits>
#include <span>
#include <utility>

#include "analysis/provenance.hpp"
#include "convert/particle_mapping.hpp"
#include "convert/phase_space/iaea.hpp"
#include "convert/support.hpp"
#include "convert/text.hpp"
#include "convert/units.hpp"

namespace hlog::convert::phase_space {

namespace {

/// The least and the greatest of some values.
struct Span {
    void add(float value) {
        least = std::min(least, value);
        most = std::max(most, value);
    }

    [[nodiscard]] std::string text() const {
        return least > most ? "0  0" : message(shortest(least), "  ", shortest(most));
    }

    float least = std::numeric_limits<float>::max();
    float most = std::numeric_limits<float>::lowest();
};

struct KindStatistics {
    std::uint64_t count = 0;
    double weight = 0;
    double weighted_energy = 0;
    Span weights{};
    Span energies{};
};

/// An extra float or long.
struct Extra {
    std::size_t type;
    Column column;
    double factor = 1;
};

/// Whether a log's IDs can be kept, as the counts of histories from each to the next.
class Numbering {
public:
    void add(std::optional<std::uint64_t> id) {
        fits_ = fits_ && id && *id >= next_ && *id - next_ < INT32_MAX && *id != UINT64_MAX;
        next_ = id.value_or(0) + 1;
        ++histories_;
    }

    /// False also if they are 0, 1, 2 and so on, which the marks alone give.
    [[nodiscard]] bool needs_increments(std::optional<std::uint64_t> total) const {
        return fits_ && total && next_ <= *total && next_ != histories_;
    }

private:
    bool fits_ = true;
    std::uint64_t next_ = 0;
    std::uint64_t histories_ = 0;
};

/// Deals particles of unknown grouping evenly among fewer histories. Readers stop after N marks.
struct Dealer {
    std::uint64_t particles = 0;
    std::uint64_t histories = 0;
    std::uint64_t dealt = 0;  ///< The particles so far times `histories`, modulo `particles`.

    [[nodiscard]] bool joins() const { return histories != 0 && histories < particles; }

    /// For each particle in turn.
    bool starts_history() {
        return !joins() || std::exchange(dealt, (dealt + histories) % particles) < histories;
    }
};

/// The index in `iaea_kinds`, or its size.
std::size_t kind_of(std::int32_t pdgcode) {
    return std::ranges::find(iaea_kinds, pdgcode, &IaeaKind::pdgcode) - iaea_kinds.begin();
}

float single(double value, std::string_view name) {
    if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
        raise(ErrorCode::invalid_argument, "IAEA cannot hold ", shortest(value), " for ", name);
    }
    return static_cast<float>(value);
}

/// Text as IAEA's library can read it: few and short lines, none of which starts a block or a
/// comment.
std::string block_text(std::string_view text) {
    constexpr std::size_t most_lines = 25;
    constexpr std::size_t longest_line = 400;
    std::vector<std::string_view> lines = split(text, std::string_view("\r\n\0", 3));
    lines.resize(std::min(lines.size(), most_lines));
    std::string block;
    for (const std::string_view line : lines) {
        block += message(line.substr(0, longest_line), "\n");
    }
    std::ranges::replace(block, '$', '?');
    for (std::size_t at = block.find("/*"); at != std::string::npos; at = block.find("/*", at)) {
        block.insert(at + 1, " ");
    }
    return block;
}

void require_written(std::ofstream& file) {
    if (!file) {
        fail_with_errno();
    }
}

class IaeaWriter {
public:
    explicit IaeaWriter(Export& job)
        : job_(job),
          mapping_(job,
                   {.name = "IAEA",
                    .needs_time = false,
                    .holds = [](std::int32_t code) { return kind_of(code) < iaea_kinds.size(); }}),
          grouped_(job.log().grouping_known()) {
        for (const Field& field : mapping_.unused_fields()) {
            if (!add_extra(field, iaea_floats, floats_) && !add_extra(field, iaea_longs, longs_)) {
                left_out_.push_back(field.name);
            }
        }
        if (const Field* const key = job.schema().key(); key != nullptr && grouped_) {
            key_ = job.schema().column(key->name);
        }
    }

    void write_data(const std::filesystem::path& path) {
        if (key_) {
            Numbering numbering;
            mapping_.scan([&](const MappedParticle& particle, const std::byte* row) {
                if (particle.starts_history) {
                    numbering.add(id_of(row));
                }
            });
            with_increments_ = numbering.needs_increments(job_.outcome().counts.histories);
        }
        if (!grouped_ && job_.outcome().counts.histories) {
            mapping_.scan([](const MappedParticle& /*particle*/, const std::byte* /*row*/) {});
            const Counts counts = job_.outcome().counts;
            dealer_ = {counts.records, counts.histories.value_or(0)};
        }
        std::ofstream file(path, std::ios::binary);
        mapping_.scan([&](MappedParticle particle, const std::byte* row) {
            particle.starts_history &= dealer_.starts_history();
            encode(particle, row);
            file.write(record_.data(), std::ssize(record_));
            require_written(file);
        });
        file.close();
        require_written(file);
    }

    void write_header(const std::filesystem::path& path) {
        std::ofstream file(path, std::ios::binary);
        const auto block = [&](std::string_view name, const auto&... lines) {
            file << message("$", name, ":\n", lines..., "\n");
        };
        const Counts counts = job_.outcome().counts;
        const Attributes attributes = job_.log().attributes();
        const std::size_t longs = longs_.size() + (with_increments_ ? 1 : 0);
        const std::size_t record_bytes = 1 + 4 * (7 + floats_.size() + longs);
        // The library requires most of these, even if they are blank.
        for (const std::string_view name : iaea_descriptions) {
            const auto* const text =
                analysis::find_attribute<std::string>(attributes, "iaea." + lower_case(name));
            const bool is_number = name == "IAEA_INDEX" || name.ends_with("_CUTOFF");
            block(name, text != nullptr ? block_text(*text) : is_number ? "0\n" : "");
        }
        block("FILE_TYPE", "0\n");
        block("CHECKSUM", counts.records * record_bytes, "\n");
        block("RECORD_CONTENTS", contents(longs));
        block("RECORD_CONSTANT");
        block("RECORD_LENGTH", record_bytes, "\n");
        block("BYTE_ORDER", std::endian::native == std::endian::little ? "1234\n" : "4321\n");
        block("ORIG_HISTORIES", counts.histories.value_or(0), "\n");
        block("PARTICLES", counts.records, "\n");
        std::string statistics = "// Weight  Wmin  Wmax  <E>  Emin  Emax  Particle\n";
        // The library takes these lines to be in the order of the types, so none is left out.
        for (std::size_t at = 0; at < kinds_.size(); ++at) {
            const KindStatistics& kind = kinds_[at];
            block(iaea_kinds[at].block, kind.count, "\n");
            const double mean = kind.weight == 0 ? 0 : kind.weighted_energy / kind.weight;
            statistics += message("  ", shortest(kind.weight), "  ", kind.weights.text(), "  ",
                                  shortest(mean), "  ", kind.energies.text(), "  ",
                                  iaea_kinds[at].block, "\n");
        }
        if (!grouped_) {
            block(iaea_ungrouped_block, "The marks do not tell which particles share a history.\n");
        }
        block("STATISTICAL_INFORMATION_PARTICLES", statistics);
        block("STATISTICAL_INFORMATION_GEOMETRY", " ", extent_[0].text(), "\n ", extent_[1].text(),
              "\n ", extent_[2].text(), "\n");
        file.close();
        require_written(file);
    }

    void note_losses() {
        if (!job_.outcome().counts.histories) {
            job_.note("the number of histories is unknown, so $ORIG_HISTORIES is 0");
        }
        if (!grouped_) {
            job_.note(message("the log does not know which particles share a history, so ",
                              dealer_.joins() ? "they are dealt evenly among its histories"
                                              : "each is marked as a history of its own"));
        }
        mapping_.note_losses(left_out_);
        job_.note_lost_batches();
    }

private:
    /// Whether `field` is one of the extras called `names`, by its name and type.
    bool add_extra(const Field& field, std::span<const std::string_view> names,
                   std::vector<Extra>& extras) {
        constexpr std::size_t most_of_a_kind = 9;  // The library takes 10, with the increment.
        const bool floats = &extras == &floats_;
        const std::size_t type =
            field.name.starts_with(names[0]) &&
                    parse_number<unsigned>(std::string_view(field.name).substr(names[0].size()))
                ? 0
                : std::ranges::find(names, field.name) - names.begin();
        const std::optional<double> factor =
            floats && type != 0 && !field.unit.empty() ? unit_factor(field.unit, "cm") : 1;
        if (type == names.size() || !field.shape.empty() || extras.size() == most_of_a_kind ||
            !(floats ? is_float(field.type) : is_integer(field.type)) || !factor) {
            return false;
        }
        extras.push_back({type, job_.schema().column(field.name), *factor});
        return true;
    }

    /// Absent if it is negative.
    [[nodiscard]] std::optional<std::uint64_t> id_of(const std::byte* row) const {
        const Value id = key_.value().value(row);
        if (const auto* const with_sign = std::get_if<std::int64_t>(&id)) {
            return *with_sign < 0 ? std::nullopt : std::optional<std::uint64_t>(*with_sign);
        }
        return std::get<std::uint64_t>(id);
    }

    template <class Number>
    void put(Number value) {
        record_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }

    void encode(const MappedParticle& particle, const std::byte* row) {
        const std::size_t kind = kind_of(particle.pdgcode);
        const float energy = std::abs(single(particle.ekin, "ekin"));
        const float weight = single(particle.weight, "weight");
        const std::array position = {single(particle.x, "x"), single(particle.y, "y"),
                                     single(particle.z, "z")};
        record_.clear();
        put(static_cast<std::int8_t>((particle.uz < 0 ? -1 : 1) * static_cast<int>(kind + 1)));
        // Readers would miss the mark on an energy of -0.
        put(particle.starts_history ? -std::max(energy, std::numeric_limits<float>::min())
                                    : energy);
        put(position);
        put(std::array{static_cast<float>(particle.ux), static_cast<float>(particle.uy), weight});
        for (const Extra& extra : floats_) {
            const double value = extra.factor * real_of(extra.column.value(row));
            put(std::isfinite(value) ? single(value, extra.column.name)
                                     : static_cast<float>(value));
        }
        if (with_increments_) {
            const std::uint64_t begun = id_of(row).value_or(0) + 1;
            put(static_cast<std::int32_t>(begun - std::exchange(histories_begun_, begun)));
        }
        for (const Extra& extra : longs_) {
            const double value = real_of(extra.column.value(row));
            if (value < INT32_MIN || value > UINT32_MAX) {
                raise(ErrorCode::invalid_argument, "IAEA cannot hold ", shortest(value), " for ",
                      extra.column.name);
            }
            put(static_cast<std::uint32_t>(static_cast<std::int64_t>(value)));
        }

        KindStatistics& statistics = kinds_[kind];
        ++statistics.count;
        statistics.weight += weight;
        statistics.weighted_energy += double{weight} * energy;
        statistics.weights.add(weight);
        statistics.energies.add(energy);
        for (std::size_t axis = 0; axis < position.size(); ++axis) {
            extent_[axis].add(position[axis]);
        }
    }

    /// TOPAS goes by the wording of the comments.
    [[nodiscard]] std::string contents(std::size_t longs) const {
        std::string lines;
        const auto add = [&](std::size_t number, const auto&... comment) {
            lines += message("    ", number, "     // ", comment..., "\n");
        };
        for (const std::string_view column : iaea_columns) {
            add(1, column, " is stored ?");
        }
        add(floats_.size(), "Extra floats stored ?");
        add(longs, "Extra longs stored ?");
        for (const Extra& extra : floats_) {
            add(extra.type, extra.column.name);
        }
        if (with_increments_) {
            add(iaea_history_increment, "Incremental history number");
        }
        for (const Extra& extra : longs_) {
            add(extra.type, extra.column.name);
        }
        return lines;
    }

    Export& job_;
    ParticleMapping mapping_;
    bool grouped_;
    std::optional<Column> key_;
    std::vector<Extra> floats_;
    std::vector<Extra> longs_;
    std::vector<std::string> left_out_;
    bool with_increments_ = false;
    Dealer dealer_;

    std::string record_;
    std::uint64_t histories_begun_ = 0;
    std::array<KindStatistics, iaea_kinds.size()> kinds_{};
    std::array<Span, 3> extent_{};
};

}  // namespace

void write_iaea(Export& job, const std::filesystem::path& data,
                const std::filesystem::path& header) {
    IaeaWriter writer(job);
    writer.write_data(data);
    writer.write_header(header);
    writer.note_losses();
}

}  // namespace hlog::convert::phase_space

#include "convert/phase_space/source.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "convert/text.hpp"
#include "model/task.hpp"

namespace hlog::convert::phase_space {

namespace {

/// A place between two records.
struct Place {
    std::uint64_t offset = 0;
    std::uint64_t rows = 0;       ///< The particles before it.
    std::uint64_t histories = 0;  ///< Those that have begun before it.
};

/// A history's ID depends on all the records before it, so a read starts from a known place.
constexpr std::uint64_t rows_between_places = 1 << 14;

constexpr std::uint64_t longest_lone_history = 1000;

/// Reads the record at `place`, and moves that on. False at the end.
bool advance(Source& source, Place& place, Record& record) {
    record.particle = {};
    record.new_histories = 0;
    record.is_particle = true;
    record.extras.clear();
    source.data.seek(place.offset);
    if (!source.next(record)) {
        return false;
    }
    place.offset = source.data.offset();
    place.histories += record.new_histories;
    if (record.is_particle) {
        place.histories = std::max<std::uint64_t>(place.histories, 1);  // Marked or not.
        record.particle.history = place.histories - 1;
        ++place.rows;
    }
    return true;
}

/// What one pass over the data finds.
struct Census {
    Place end{};
    std::vector<Place> places{};
    bool has_marks = false;
    std::uint64_t histories_with_particles = 0;
    std::map<std::int32_t, std::uint64_t> particles_by_code{};  ///< Of the codes with a claim.
};

void require_finite(const Particle& particle) {
    for (const double value :
         {particle.ekin, particle.x, particle.y, particle.z, particle.weight}) {
        if (!std::isfinite(value)) {
            refuse_content("its energy, position or weight is ", shortest(value));
        }
    }
}

Census take_census(Source& source) {
    Census census{.end = {source.data.offset()}};
    census.places.push_back(census.end);
    Record record;
    std::uint64_t last_history = 0;
    for (std::uint64_t number = 1;; ++number) {
        try {
            if (!advance(source, census.end, record)) {
                return census;
            }
            require_finite(record.particle);
        } catch (const Error& error) {
            raise(error.code(), source.record_name, " ", number, ": ", error.what());
        }
        if (number % rows_between_places == 0) {
            Task::poll();
        }
        if (!record.is_particle) {
            continue;
        }
        census.has_marks = census.has_marks || record.new_histories != 0;
        if (std::exchange(last_history, census.end.histories) != census.end.histories) {
            ++census.histories_with_particles;
        }
        if (source.particles_by_code.contains(record.particle.pdgcode)) {
            ++census.particles_by_code[record.particle.pdgcode];
        }
        if (census.end.rows % rows_between_places == 0) {
            census.places.push_back(census.end);
        }
    }
}

void require_claim(const std::optional<Claim>& claim, std::uint64_t found) {
    if (claim && claim->count != found) {
        refuse_content("the header gives ", claim->count, " for ", claim->name,
                       ", but the data has ", found, "; copy it again, or correct the header");
    }
}

/// The vocabulary's fields and then the extras, packed.
Schema schema_with(const std::vector<Field>& extras, bool grouped) {
    std::vector<Field> fields = particle_schema().fields();
    std::erase_if(fields, [&](const Field& field) { return field.key && !grouped; });
    fields.insert(fields.end(), extras.begin(), extras.end());
    for (Field& field : fields) {
        field.offset = Field::after_previous;
    }
    return Schema(std::move(fields));
}

class ParticleTable : public Table {
public:
    ParticleTable(Description description, std::unique_ptr<Source> source,
                  std::vector<Place> places)
        : Table(std::move(description)),
          source_(std::move(source)),
          places_(std::move(places)),
          place_(places_.front()) {}

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        if (const Place& known = places_[first / rows_between_places];
            place_.rows > first || place_.rows < known.rows) {
            place_ = known;
        }
        const std::size_t row_bytes = schema().record_bytes();
        with_context(description().name, [&] {
            while (place_.rows < first + count) {
                if (!advance(*source_, place_, record_)) {
                    raise(ErrorCode::io, "it changed while it was being read");
                }
                if (record_.is_particle && place_.rows > first) {
                    store(out + (place_.rows - 1 - first) * row_bytes);
                }
            }
        });
    }

    void store(std::byte* row) {
        const Particle& particle = record_.particle;
        const auto put = [&row](auto value) {
            std::memcpy(row, &value, sizeof value);
            row += sizeof value;
        };
        if (description().key) {
            put(particle.history);
        }
        put(particle.pdgcode);
        put(std::array{particle.ekin, particle.x, particle.y, particle.z, particle.ux, particle.uy,
                       particle.uz, particle.time, particle.weight});
        std::ranges::copy(record_.extras, row);
    }

    std::unique_ptr<Source> source_;
    std::vector<Place> places_;
    Place place_;  ///< Where the last read ended.
    Record record_;
};

}  // namespace

void Record::set_direction(double ux, double uy, bool backwards) {
    const double across = ux * ux + uy * uy;
    if (!(across <= 1.01)) {
        refuse_content("its direction cosines are ", shortest(ux), " and ", shortest(uy),
                       "; the data is corrupt, or its layout or byte order is not the header's");
    }
    const double length = across > 1 ? std::sqrt(across) : 1;
    particle.ux = ux / length;
    particle.uy = uy / length;
    particle.uz = across > 1 ? 0 : std::sqrt(1 - across) * (backwards ? -1 : 1);
}

void Source::require_records(std::size_t record_bytes) const {
    const std::uint64_t bytes = data.size() - std::min(data.offset(), data.size());
    const std::uint64_t whole = bytes / record_bytes;
    const std::uint64_t rest = bytes % record_bytes;
    if (rest != 0 || (particles && particles->count != whole)) {
        refuse_content(particles ? message("the header gives ", particles->count, " for ",
                                           particles->name, ", but ")
                                 : "",
                       "the file's ", data.size(), " bytes hold ", whole, " records of ",
                       record_bytes, rest != 0 ? message(" and ", rest, " more") : "",
                       "; copy it again, or correct the header");
    }
}

std::unique_ptr<Table> table_of(std::unique_ptr<Source> source, const std::string& name,
                                std::optional<std::uint64_t> histories) {
    Census census = take_census(*source);
    // Some writers mark only the file's first particle.
    const bool one_mark_for_all =
        census.histories_with_particles == 1 && census.end.rows > longest_lone_history &&
        !source->histories_with_particles && (!source->histories || source->histories->count != 1);
    const bool grouped = (census.has_marks && !one_mark_for_all) || census.end.rows == 0;
    require_claim(source->particles, census.end.rows);
    for (const auto& [code, claim] : source->particles_by_code) {
        require_claim(claim, census.particles_by_code[code]);
    }
    Description description{name, schema_with(source->extras, grouped), census.end.rows,
                            source->attributes};
    if (grouped) {
        require_claim(source->histories_with_particles, census.histories_with_particles);
        description.key = "history";
    } else {
        source->notes.push_back(
            message(census.has_marks ? "only one" : "no",
                    " particle is marked as the first of a history, so their grouping is unknown"));
    }
    // A count of 0 is how these formats say that they have none.
    const std::optional<Claim>& stated = source->histories;
    if (stated && (stated->count != 0 || census.end.rows == 0)) {
        description.histories = stated->count;
        if (!histories && stated->count < census.end.histories) {
            refuse_content("the header gives ", stated->count, " for ", stated->name,
                           ", but the data marks ", census.end.histories,
                           " histories; correct the header, or give --histories");
        }
    } else {
        description.histories_unknown = true;
        if (!histories) {
            source->notes.emplace_back(
                "its header gives no number of histories, so that is unknown; give --histories");
        }
    }
    for (const std::string& note : source->notes) {
        description.notes.push_back(message(name, ": ", note));
    }
    return std::make_unique<ParticleTable>(std::move(description), std::move(source),
                                           std::move(census.places));
}

}  // namespace hlog::convert::phase_space

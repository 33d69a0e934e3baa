// EGSnrc's MODE0 and MODE2. The header takes the room of one record.

#include <algorithm>
#include <cmath>
#include <utility>

#include "convert/particle_codes.hpp"
#include "convert/phase_space/formats.hpp"
#include "convert/text.hpp"

namespace hlog::convert::phase_space {

namespace {

constexpr std::size_t egsnrc_header_bytes = 25;
constexpr double electron_mass = 0.51099895;  ///< MeV.

// The top bits of LATCH.
constexpr std::uint32_t positron_bit = 1U << 29;
constexpr std::uint32_t electron_bit = 1U << 30;
constexpr std::uint32_t multiple_passer_bit = 1U << 31;

struct EgsnrcHeader {
    EgsnrcHeader(std::string_view numbers, std::endian byte_order) : order(byte_order) {
        Unpacker unpacker(numbers, order);
        particles = unpacker.take<std::uint32_t>();
        photons = unpacker.take<std::uint32_t>();
        most_energy = unpacker.take<float>();
        unpacker.take<float>();  // The least kinetic energy of an electron.
        histories = unpacker.take<float>();
    }

    /// The file does not name its byte order, so the one that makes more sense is taken.
    [[nodiscard]] int sense(std::uint64_t records) const {
        const auto is_likely = [](float value, float least) {
            return value == 0 || (value >= least && value < 1e19F);
        };
        return (particles == records ? 2 : 0) + (photons <= particles ? 1 : 0) +
               (is_likely(most_energy, 1e-6F) ? 1 : 0) + (is_likely(histories, 1) ? 1 : 0);
    }

    std::endian order;
    std::uint32_t particles;
    std::uint32_t photons;
    float most_energy;
    float histories;
};

class EgsnrcSource : public Source {
public:
    explicit EgsnrcSource(Input input) : Source(std::move(input)) {
        const std::string_view start = data.bytes(egsnrc_header_bytes);
        const std::string_view mode = start.substr(0, 5);
        if (mode != "MODE0" && mode != "MODE2") {
            raise(ErrorCode::unsupported, "of EGSnrc's formats, only MODE0 and MODE2 can be read");
        }
        if (start.size() < egsnrc_header_bytes) {
            refuse_content("it is cut off within its header; copy it again");
        }
        has_zlast_ = mode == "MODE2";
        const std::uint64_t records = data.size() / record_bytes() - 1;
        const EgsnrcHeader little(start.substr(mode.size()), std::endian::little);
        const EgsnrcHeader big(start.substr(mode.size()), std::endian::big);
        const EgsnrcHeader& header = big.sense(records) > little.sense(records) ? big : little;
        order_ = header.order;
        particles = Claim{"the number of particles", header.particles};
        particles_by_code[pdg::photon] = {"the number of photons", header.photons};
        data.seek(record_bytes());
        require_records(record_bytes());
        take_histories(header.histories);
        extras.push_back({.name = "latch", .type = Type::int32});
        if (has_zlast_) {
            extras.push_back({.name = "zlast", .type = Type::float32, .unit = "cm"});
        }
        notes.emplace_back("EGSnrc does not store the z of the scoring plane, so z is 0");
    }

    bool next(Record& record) override {
        const std::string_view bytes = data.bytes(record_bytes());
        if (bytes.empty()) {
            return false;
        }
        Unpacker unpacker(bytes, order_);
        Particle& particle = record.particle;
        const auto latch = unpacker.take<std::uint32_t>();
        particle.pdgcode = (latch & electron_bit) != 0   ? pdg::electron
                           : (latch & positron_bit) != 0 ? pdg::positron
                                                         : pdg::photon;
        const auto energy = unpacker.take<float>();
        record.new_histories = std::signbit(energy) ? 1 : 0;
        particle.x = unpacker.take<float>();
        particle.y = unpacker.take<float>();
        const auto ux = unpacker.take<float>();
        const auto uy = unpacker.take<float>();
        const auto weight = unpacker.take<float>();
        record.set_direction(ux, uy, std::signbit(weight));
        particle.weight = std::abs(weight);
        particle.ekin = kinetic_energy(std::abs(energy), particle.pdgcode);
        record.add_extra(latch & ~(electron_bit | positron_bit));
        if (has_zlast_) {
            record.add_extra(unpacker.take<float>());
        }
        if ((latch & multiple_passer_bit) != 0 && !std::exchange(has_multiple_passers_, true)) {
            notes.emplace_back(
                "some particles had crossed the plane before; EGSnrc's sources skip those, and so "
                "does --where 'latch >= 0'");
        }
        return true;
    }

private:
    [[nodiscard]] std::size_t record_bytes() const { return has_zlast_ ? 32 : 28; }

    static double kinetic_energy(double stored, std::int32_t code) {
        const double energy = stored - (code == pdg::photon ? 0 : electron_mass);
        // Releases differ in the last digits of the mass.
        if (energy < -1e-5) {
            refuse_content("its total energy of ", shortest(static_cast<float>(stored)),
                           " MeV is less than an electron's rest mass");
        }
        return std::max(energy, 0.0);
    }

    void take_histories(float stated) {
        if (!(stated >= 0 && stated < 0x1p63F)) {
            refuse_content("the header gives ", shortest(stated), " for the number of histories");
        }
        const auto count = static_cast<std::uint64_t>(std::llround(stated));
        histories = Claim{"the number of histories", count};
        // A stage that used only part of its source has a fraction here.
        if (static_cast<float>(count) != stated) {
            notes.push_back(
                message("its number of histories, ", shortest(stated), ", is rounded to ", count));
        } else if (count > (1 << 24)) {
            notes.push_back(message("its number of histories, ", count,
                                    ", is stored to 7 digits; --histories gives an exact one"));
        }
    }

    bool has_zlast_ = false;
    bool has_multiple_passers_ = false;
    std::endian order_ = std::endian::little;
};

}  // namespace

std::unique_ptr<Source> egsnrc_source(Input data) {
    return std::make_unique<EgsnrcSource>(std::move(data));
}

}  // namespace hlog::convert::phase_space

// The compiled source that plays a log into OpenMC. docs/openmc.md has its parameters.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <fmt/format.h>
#include <openmc/error.h>
#include <openmc/geometry.h>
#include <openmc/message_passing.h>
#include <openmc/mgxs_interface.h>
#include <openmc/nuclide.h>
#include <openmc/openmp_interface.h>
#include <openmc/random_lcg.h>
#include <openmc/settings.h>
#include <openmc/source.h>
#include <openmc/tallies/tally.h>
#include <nlohmann/json.hpp>

#include <hlog/export.hpp>
#include <hlog/reader.hpp>

#include "common/program.hpp"
#include "common/text.hpp"
#include "phase_space.hpp"
#include "vocabulary.hpp"

namespace hlog_openmc {

namespace {

namespace settings = openmc::settings;
using hlog::tool::refuse;

struct Parameters {
    std::string path;
    std::string table{};
    std::string where{};
    std::optional<std::uint64_t> histories{};
};

/// A JSON object, or just a path.
Parameters parse_parameters(const std::string& text) {
    if (!text.starts_with('{')) {
        return {text};
    }
    Parameters parameters;
    const nlohmann::json object = nlohmann::json::parse(text);
    for (const auto& [name, value] : object.items()) {
        if (name == "path") {
            value.get_to(parameters.path);
        } else if (name == "table") {
            value.get_to(parameters.table);
        } else if (name == "where") {
            value.get_to(parameters.where);
        } else if (name != "histories") {
            refuse("'" + name + "' is none of the parameters path, table, where and histories");
        } else if (value.is_number_unsigned() && value != 0) {
            parameters.histories = value.get<std::uint64_t>();
        } else {
            refuse("histories takes a whole number above 0, not " + value.dump());
        }
    }
    return parameters;
}

/// Exceptions cannot pass through OpenMC's threads, so errors end the run as its own do.
template <class Work>
auto or_end_run(const std::string& subject, const Work& work) {
    try {
        return work();
    } catch (const std::exception& error) {
        static std::mutex one_message;
        const std::scoped_lock lock(one_message);
        openmc::fatal_error(
            hlog::tool::terminal_safe(fmt::format("cannot play {}: {}", subject, error.what())));
    }
}

/// OpenMC tells a source only a particle's seed. That is a state of a linear congruential
/// generator, a stride further on for each particle, so it also tells which particle this is.
class SeedCounter {
public:
    SeedCounter() {
        for (std::size_t bit = 0; bit < jumps_.size(); ++bit) {
            const std::uint64_t steps = std::uint64_t{1} << bit;
            const std::uint64_t add = openmc::future_seed(steps, 0);
            jumps_[bit] = {openmc::future_seed(steps, 1) - add, add};
        }
    }

    /// The random numbers that lie between the source seed of particle 0 and `seed`.
    [[nodiscard]] std::uint64_t steps_to(std::uint64_t seed) const {
        // With a full period, 2^k steps flip bit k of the state, and leave the bits below it.
        std::uint64_t state = openmc::init_seed(0, openmc::STREAM_SOURCE);
        std::uint64_t steps = 0;
        for (std::size_t bit = 0; state != seed && bit < jumps_.size(); ++bit) {
            const std::uint64_t differs = ((state ^ seed) >> bit) & 1;
            state = differs != 0 ? state * jumps_[bit].multiply + jumps_[bit].add : state;
            steps |= differs << bit;
        }
        return steps;
    }

private:
    struct Jump {
        std::uint64_t multiply;
        std::uint64_t add;
    };
    std::array<Jump, 64> jumps_{};
};

hlog::Reader open_table(const Parameters& parameters) {
    const hlog::Reader log(parameters.path);
    if (log.state() == hlog::State::unclosed) {
        if (log.writer() == hlog::Liveness::alive) {
            refuse("its job is still writing, so the ranks could see different records");
        }
        if (openmc::mpi::master) {
            openmc::warning(hlog::tool::terminal_safe(parameters.path) +
                            " is unclosed. The histories that its job finished are played.");
        }
    }
    return parameters.table.empty() ? log : log.table(parameters.table);
}

/// Refuses before the run starts, and not hours into it, a particle that the model cannot take.
void require_transportable(const hlog::Reader& table, const std::string& where) {
    const bool all_kinds = settings::run_CE && settings::photon_transport;
    std::string others;
    for (const std::int32_t code : std::span(pdg_codes).first(all_kinds ? pdg_codes.size() : 1)) {
        others += fmt::format("{}pdgcode != {}", others.empty() ? "" : " && ", code);
    }
    others += where.empty() ? "" : " && (" + where + ")";
    hlog::Scan scan = table.scan({.where = others, .limit = 1});
    while (const hlog::Chunk* chunk = scan.next()) {
        if (chunk->records != 0) {
            const hlog::Value code = table.schema().column("pdgcode").value(chunk->data.data());
            refuse(fmt::format(
                "it has a particle of pdgcode {}, but {}. Select others, as with "
                "where=\"pdgcode == 2112\"",
                std::visit([](auto value) { return fmt::format("{}", value); }, code),
                all_kinds ? "OpenMC transports only neutrons, photons, electrons and positrons"
                : settings::run_CE ? "without photon_transport the model takes only neutrons"
                                   : "multi-group mode takes only neutrons"));
        }
    }
}

/// OpenMC would index its tables out of bounds.
void require_energy_in_range(const openmc::SourceSite& site) {
    const auto& groups = openmc::data::mg.rev_energy_bins_;
    const double lowest = settings::run_CE ? 0 : groups.front();
    const double highest = settings::run_CE
                               ? openmc::data::energy_max[static_cast<std::size_t>(site.particle)]
                               : groups.back();
    if (!(site.E > 0 && site.E >= lowest && site.E <= highest)) {
        refuse(fmt::format(
            "it has a particle of {} MeV, outside the model's cross sections. Select others with "
            "where=\"ekin > {} && ekin < {}\"",
            site.E / ev_per_mev, lowest / ev_per_mev, highest / ev_per_mev));
    }
}

openmc::SourceSite to_site(const hlog::Particle& particle) {
    openmc::SourceSite site{};
    site.particle = static_cast<openmc::ParticleType>(
        std::ranges::find(pdg_codes, particle.pdgcode) - pdg_codes.begin());
    site.u = {particle.ux, particle.uy, particle.uz};
    site.u /= site.u.norm();  // It may have been rounded.
    // A particle on a surface belongs to the side that it heads for, but OpenMC checks a source
    // site without its direction.
    site.r = openmc::Position{particle.x, particle.y, particle.z} + openmc::TINY_BIT * site.u;
    site.E = particle.ekin * ev_per_mev;
    site.time = particle.time / ms_per_s;
    site.wgt = particle.weight;
    if (!std::isfinite(site.r.norm() + site.time + site.wgt) || site.wgt < 0) {
        refuse(fmt::format(
            "it has an impossible particle, at ({}, {}, {}) with direction ({}, {}, {}), time {} "
            "and weight {}",
            particle.x, particle.y, particle.z, particle.ux, particle.uy, particle.uz,
            particle.time, particle.weight));
    }
    require_energy_in_range(site);
    return site;
}

class LogSource : public openmc::Source {
public:
    LogSource(const Parameters& parameters, const hlog::Reader& table)
        : path_(parameters.path),
          batches_(settings::run_mode == openmc::RunMode::EIGENVALUE
                       ? 1
                       : std::max(1, settings::n_batches)),
          particles_(table, parameters.where, batches_, openmc::num_threads()) {
        const auto histories =
            parameters.histories ? parameters.histories : table.count().histories;
        if (!histories) {
            refuse("it does not say how many primaries it stands for. Give that as histories=N");
        }
        if (particles_.size() == 0) {
            refuse(parameters.where.empty() ? "it has no particle"
                                            : "no particle passes " + parameters.where);
        }
        require_transportable(table, parameters.where);

        // Weight windows and cutoffs expect weights near 1, so a strength is taken out again.
        const hlog::Attribute scale = table.attributes()[strength_attribute];
        if (const double* value = std::get_if<double>(&scale); value != nullptr && *value > 0) {
            weight_scale_ = *value;
        }
        const hlog::Attribute seed = table.attributes()["seed"];
        if (const auto* const value = std::get_if<std::int64_t>(&seed);
            value != nullptr && *value == openmc::openmc_get_seed() && openmc::mpi::master) {
            openmc::warning(
                "Both stages have the same seed, so they repeat each other's random numbers. Give "
                "this one another.");
        }
        strength_ = weight_scale_ * static_cast<double>(particles_.size()) /
                    static_cast<double>(*histories);
        openmc::write_message(
            fmt::format("Playing {} of {} from {}{}",
                        hlog::tool::counted(particles_.size(), "particle"),
                        hlog::tool::counted(*histories, "primary", "primaries"),
                        hlog::tool::terminal_safe(path_),
                        particles_.part_starts().size() > batches_
                            ? ""
                            : ". The standard deviations will lack the noise in their number."),
            5);
    }

    /// OpenMC's wrapper of this source holds the strength that the model gives, but never uses it.
    [[nodiscard]] double strength() const override {
        const auto& wrappers = openmc::model::external_sources;
        return strength_ * (place_ < wrappers.size() ? wrappers[place_]->Source::strength() : 1);
    }

    openmc::SourceSite sample(std::uint64_t* seed) const override {
        std::call_once(first_sample_, [this] { warn_of_pulse_heights(); });
        return or_end_run(path_, [&] {
            const Pick picked = pick(seed);
            openmc::SourceSite site = to_site(particles_.at(picked.record, openmc::thread_num()));
            site.wgt *= picked.weight / weight_scale_;
            warn_if_outside(site.r);
            return site;
        });
    }

private:
    struct Pick {
        std::uint64_t record;
        double weight = 1;  ///< Makes up for the size of the record's part.
    };

    /// Gives each batch a part of the log, or all batches the only one. Lays their particles evenly
    /// along its records, and gives each particle a random one of those that it covers.
    Pick pick(std::uint64_t* seed) const {
        const std::uint64_t steps = counter_.steps_to(*seed);
        const std::uint64_t stride = openmc::openmc_get_stride();
        const auto random_below = [chance = openmc::prn(seed)](std::uint64_t count) {
            return std::min(static_cast<std::uint64_t>(chance * static_cast<double>(count)),
                            count - 1);
        };

        // OpenMC draws fewer numbers than this to choose among sources. After more, this is another
        // try for a site that a constraint has rejected, and any record will do.
        constexpr std::uint64_t first_try = 3;
        openmc::advance_prn_seed(first_try, seed);
        if (steps % stride >= first_try) {
            return {random_below(particles_.size())};
        }

        const std::vector<std::uint64_t>& starts = particles_.part_starts();
        const std::uint64_t parts = starts.size() - 1;
        const std::uint64_t per_part =
            std::max<std::int64_t>(1, settings::n_particles) * batches_ / parts;
        const std::uint64_t particle = steps / stride - 1;  // OpenMC counts from 1.
        const std::uint64_t part = particle / per_part % parts;
        const std::uint64_t records = starts[part + 1] - starts[part];
        return {
            starts[part] + scaled(particle % per_part, records, random_below(records), per_part),
            static_cast<double>(records * parts) / static_cast<double>(particles_.size())};
    }

    /// The model's tallies are read after its sources.
    void warn_of_pulse_heights() const {
        if (openmc::mpi::master && !openmc::model::pulse_height_cells.empty()) {
            openmc::warning("Each record of " + hlog::tool::terminal_safe(path_) +
                            " starts a history of its own, so pulse-height tallies miss the "
                            "coincidences of the first stage.");
        }
    }

    void warn_if_outside(const openmc::Position& r) const {
        if (warned_.load(std::memory_order_relaxed)) {
            return;
        }
        openmc::GeometryState probe;
        probe.init_from_r_u(r, {0, 0, 1});
        if (!openmc::exhaustive_find_cell(probe) && !warned_.exchange(true)) {
            openmc::warning(fmt::format(
                "{} has particles that start outside the geometry, such as at ({:.9g}, {:.9g}, "
                "{:.9g}). With the rejection strategy 'kill', they count and score nothing.",
                hlog::tool::terminal_safe(path_), r.x, r.y, r.z));
        }
    }

    std::string path_;
    std::uint64_t batches_;  ///< Those that draw on the source.
    PhaseSpace particles_;
    SeedCounter counter_;
    double weight_scale_ = 1;
    std::size_t place_ = openmc::model::external_sources.size();  ///< That its wrapper will take.
    mutable std::once_flag first_sample_;
    mutable std::atomic<bool> warned_ = false;
};

}  // namespace

}  // namespace hlog_openmc

// OpenMC fixes this signature.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
extern "C" HLOG_API std::unique_ptr<openmc::Source> openmc_create_source(std::string text) {
    using namespace hlog_openmc;
    const Parameters parameters = or_end_run(text, [&] { return parse_parameters(text); });
    return or_end_run(parameters.path, [&] {
        return std::make_unique<LogSource>(parameters, open_table(parameters));
    });
}

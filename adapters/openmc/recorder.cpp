#include "recorder.hpp"

#include <algorithm>
#include <limits>

#include <openmc/cell.h>
#include <openmc/material.h>
#include <openmc/particle.h>
#include <openmc/settings.h>
#include <openmc/simulation.h>
#include <openmc/surface.h>

#include "vocabulary.hpp"

namespace hlog_openmc {

namespace {

std::int32_t innermost_cell(const openmc::Particle& particle) {
    const int cell = particle.lowest_coord().cell();
    return cell == openmc::C_NONE ? no_id : openmc::model::cells[cell]->id_;
}

}  // namespace

void Recorder::run_history(std::int64_t index) {
    openmc::Particle particle;
    openmc::initialize_history(particle, index);
    // OpenMC's own ID restarts with each generation.
    history_ = (openmc::overall_generation() - 1) * openmc::settings::n_particles + particle.id();
    crossings_.clear();
    collisions_.clear();

    for (; particle.alive(); particle.event_revive_from_secondary()) {
        particle.event_calculate_xs();
        if (!particle.alive()) {
            continue;  // Lost.
        }
        particle.event_advance();
        if (!particle.alive()) {
            continue;  // Past the time cutoff.
        }
        const bool at_boundary = particle.collision_distance() > particle.boundary().distance();
        at_boundary ? cross(particle) : collide(particle);
    }
    particle.event_death();
    appender_.append(history_, crossings_, collisions_);
}

void Recorder::cross(openmc::Particle& particle) {
    const openmc::BoundaryInfo& boundary = particle.boundary();
    const bool in_lattice = boundary.lattice_translation() != std::array{0, 0, 0};
    if (in_lattice || boundary.surface() == openmc::SURFACE_NONE ||
        !watch_.surfaces[boundary.surface_index()]) {
        particle.event_cross_surface();
        return;
    }
    const openmc::Surface& surface = *openmc::model::surfaces[boundary.surface_index()];
    Crossing crossing{state_of(particle)};
    crossing.surface = surface.id_;
    if (surface.geom_type() == openmc::GeometryType::CSG) {  // A faceted surface has no sides.
        crossing.sense = boundary.surface() > 0 ? 1 : -1;
    }
    crossing.cell = innermost_cell(particle);
    particle.event_cross_surface();
    const bool leaked = surface.bc_ && !particle.alive() && surface.bc_->type() == "vacuum";
    crossing.next_cell = leaked ? no_id : innermost_cell(particle);
    crossings_.push_back(crossing);
}

void Recorder::collide(openmc::Particle& particle) {
    const auto levels = particle.coord().begin();
    const auto watched = [this](const auto& level) { return watch_.cells[level.cell()]; };
    if (std::none_of(levels, levels + particle.n_coord(), watched)) {
        particle.event_collide();
        return;
    }
    Collision collision{state_of(particle)};
    // OpenMC stops charged particles where they are born, and scores no flux for them.
    const bool charged = particle.type() == openmc::ParticleType::electron ||
                         particle.type() == openmc::ParticleType::positron;
    collision.sigma_t =
        charged ? std::numeric_limits<double>::infinity() : particle.macro_xs().total;
    collision.cell = innermost_cell(particle);
    if (particle.material() != openmc::MATERIAL_VOID) {
        collision.material = openmc::model::materials[particle.material()]->id();
    }
    particle.event_collide();
    collision.mt = particle.event_mt();
    collisions_.push_back(collision);
}

hlog::Particle Recorder::state_of(const openmc::Particle& particle) const {
    const openmc::Position& r = particle.r();
    const openmc::Direction& u = particle.u();
    return {.history = history_,
            .pdgcode = pdg_codes[static_cast<std::size_t>(particle.type())],
            .ekin = particle.E() / ev_per_mev,
            .x = r.x,
            .y = r.y,
            .z = r.z,
            .ux = u.x,
            .uy = u.y,
            .uz = u.z,
            .time = particle.time() * ms_per_s,
            .weight = particle.wgt() * watch_.strength};
}

}  // namespace hlog_openmc

#include "read/open/catalog.hpp"

#include <algorithm>

#include "model/message.hpp"
#include "read/open/damage.hpp"

namespace hlog::read {
namespace {

Run closed_run(const LogFile& log, std::uint64_t number, std::uint64_t footer_offset) {
    Run run{number, footer_offset, log.footer(footer_offset, number)};
    if (run.footer.root) {
        run.top.push_back(*run.footer.root);
    }
    return run;
}

void apply_rollbacks(std::vector<Run>& runs) {
    std::uint64_t last_batch = UINT64_MAX;
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
        run->last_batch = last_batch;
        if (run->footer.start.rollback) {
            last_batch = std::min(last_batch, run->footer.start.first_batch - 1);
        }
    }
}

void follow_footers(const LogFile& log, Surveyor& surveyor, const format::Slot& slot,
                    Catalog& catalog) {
    format::require(slot.run < format::most_runs, "the commit slot names an impossible run");
    std::uint64_t offset = slot.footer;
    for (std::uint64_t left = slot.run + (slot.closed ? 1 : 0); left != 0; --left) {
        with_context(message("the footer of run ", left - 1, " is lost"),
                     [&] { catalog.runs.push_back(closed_run(log, left - 1, offset)); });
        offset = catalog.runs.back().footer.previous;
    }
    std::reverse(catalog.runs.begin(), catalog.runs.end());
    if (slot.closed) {
        return;
    }
    format::require(slot.run == 0 ? slot.footer == 0 : slot.footer < slot.run_start,
                    "the commit slot names a footer that cannot come before its open run");
    Run run{.number = slot.run, .footer = {.run_start = slot.run_start, .previous = slot.footer}};
    with_context(message("the start of run ", slot.run, " is lost"),
                 [&] { run.footer.start = log.run_start(slot.run_start, slot.run); });
    surveyor.scan_run(run);
    surveyor.find_blocks(run, catalog.damage);
    catalog.runs.push_back(std::move(run));
    catalog.frames_end = surveyor.frames_end();
}

void rebuild_run(const LogFile& log, Surveyor& surveyor, std::uint64_t number,
                 const Survey::RunEnds& found, Catalog& catalog) {
    for (auto at = found.footers.rbegin(); at != found.footers.rend(); ++at) {
        if (!damage_in([&] { catalog.runs.push_back(closed_run(log, number, *at)); })) {
            return;
        }
    }
    Run run{.number = number};
    run.footer.previous = catalog.runs.empty() ? 0 : catalog.runs.back().footer_offset;
    for (auto at = found.starts.rbegin(); at != found.starts.rend(); ++at) {
        if (!damage_in([&] { run.footer.start = log.run_start(*at, number); })) {
            run.footer.run_start = *at;
            break;
        }
    }
    if (run.footer.run_start == 0 && catalog.damage.size() == 1 && !catalog.damage[0].loses_data) {
        catalog.damage.push_back({message("the start of run ", number, " is lost")});
    }
    surveyor.find_blocks(run, catalog.damage);
    catalog.runs.push_back(std::move(run));
}

void scan_everything(const LogFile& log, Surveyor& surveyor,
                     const std::optional<format::Slot>& slot, Catalog& catalog) {
    const Surveyor::RunEnds runs = surveyor.scan_all();
    for (const auto& [number, found] : runs) {
        rebuild_run(log, surveyor, number, found, catalog);
    }
    catalog.frames_end = surveyor.frames_end();

    // A damaged slot loses no data if the scan found every run that the other slot names.
    const auto loses_data = [](const Damage& damage) { return damage.loses_data; };
    if (!slot || std::any_of(catalog.damage.begin(), catalog.damage.end(), loses_data)) {
        return;
    }
    const auto open = std::find_if(catalog.runs.begin(), catalog.runs.end(),
                                   [](const Run& run) { return run.is_open(); });
    const auto closed = static_cast<std::uint64_t>(open - catalog.runs.begin());
    if (runs.size() <= slot->run || runs.rbegin()->first + 1 != runs.size() ||
        closed + 1 < runs.size() || (slot->closed && closed <= slot->run)) {
        catalog.damage.push_back({"a run, or the footer of one, is lost"});
    }
}

}  // namespace

Catalog read_catalog(const LogFile& log, const Slots& slots, Surveyor& surveyor) {
    Catalog catalog;
    const auto& slot = current(slots);
    if (!slot) {
        catalog.damage.push_back(
            {"both commit slots are damaged or cut off, so it is not known "
             "how long the log should be"});
    } else if (const std::uint64_t size = log.file->size(); size < slot->committed_bytes) {
        catalog.damage.push_back({message("the file is cut off: it has ", size, " bytes of the ",
                                          slot->committed_bytes, " that were committed")});
    } else if (!slots[0] || !slots[1]) {
        catalog.damage.push_back({message("commit slot ", slots[0] ? 1 : 0, " is damaged"), false});
    } else if (auto problem = damage_in([&] { follow_footers(log, surveyor, *slot, catalog); })) {
        catalog.runs.clear();
        catalog.damage.push_back({*problem});
    }
    if (catalog.runs.empty()) {
        scan_everything(log, surveyor, slot, catalog);
    }
    apply_rollbacks(catalog.runs);
    catalog.generation = slot ? slot->generation : 0;
    return catalog;
}

Catalog CatalogReader::read() {
    const Slots slots = log_->slots();
    if (slots != slots_ || scanned_all_) {
        survey_.reset();
    }
    slots_ = slots;
    scanned_all_ = false;
    Catalog catalog = read_catalog(*log_, slots, *this);
    if (scanned_all_) {
        survey_.reset();
    }
    return catalog;
}

void CatalogReader::scan_run(const Run& run) {
    const std::uint64_t extent_bytes =
        check_ == Check::tails_and_holes ? 0 : run.footer.start.uniform_extent_bytes();
    if (survey_) {
        survey_->update(extent_bytes);
    } else {
        survey_.emplace(*log_, run.footer.run_start, UINT64_MAX, extent_bytes);
    }
}

Surveyor::RunEnds CatalogReader::scan_all() {
    scanned_all_ = true;
    survey_.emplace(*log_, format::first_frame_offset(log_->header.bytes));
    RunEnds ends;
    for (const auto& [number, found] : survey_->runs) {
        ends[number] = {found.starts, found.footers};
    }
    return ends;
}

void CatalogReader::find_blocks(Run& run, std::vector<Damage>& damage) {
    find_open_run_blocks(*log_, *survey_, check_, run, damage);
}

}  // namespace hlog::read

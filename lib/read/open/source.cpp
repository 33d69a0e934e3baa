#include "read/open/source.hpp"

#include <algorithm>

#include "model/message.hpp"
#include "read/open/bundle.hpp"
#include "read/open/damage.hpp"

namespace hlog::detail {
namespace {

constexpr std::size_t deepest_index = 64;

bool is_torn(const read::Run& run, const format::BlockId& block) {
    return std::any_of(run.footer.torn.begin(), run.footer.torn.end(), [&](const auto& torn) {
        return torn.writer == block.writer && torn.sequences.contains(block.sequence);
    });
}

}  // namespace

Source::Source(std::shared_ptr<const io::File> file, format::Header header, std::string name,
               const ReadOptions& chosen, read::Check check)
    : log(std::move(file), std::move(header)),
      path(std::move(name)),
      options(chosen),
      catalog_reader_(log, check) {}

std::shared_ptr<Source> Source::open(std::shared_ptr<const io::File> file, std::string name,
                                     const ReadOptions& chosen, read::Check check) {
    std::vector<Damage> found;
    format::Header header = read::read_header(*file, found);
    auto source = std::make_shared<Source>(std::move(file), std::move(header), std::move(name),
                                           chosen, check);
    for (const Damage& damage : found) {
        source->report(damage);
    }
    source->refresh();
    return source;
}

void Source::adopt(read::Catalog catalog, Nodes nodes) {
    for (const Damage& damage : catalog.damage) {
        report(damage);
    }
    const std::lock_guard lock(mutex_);
    catalog_ = std::make_shared<const read::Catalog>(std::move(catalog));
    nodes_.merge(nodes);
    // On a network file system, a block that looked torn may have arrived since.
    torn_.clear();
}

void Source::refresh() {
    const std::lock_guard lock(scanning_);
    adopt(catalog_reader_.read());
}

std::shared_ptr<const read::Catalog> Source::catalog() const {
    const std::lock_guard lock(mutex_);
    return catalog_;
}

std::vector<Damage> Source::damage() const {
    const std::lock_guard lock(mutex_);
    return damage_;
}

void Source::report(const Damage& damage) {
    if (const std::lock_guard lock(mutex_); reported_.insert(damage.message).second) {
        damage_.push_back(damage);
        if (damage.loses_data) {
            first_dropped_batch_ =
                damage.block ? std::min(first_dropped_batch_, damage.block->batch) : 0;
        }
    }
    if (damage.loses_data && options.on_damage == OnDamage::raise) {
        read::raise_damage(damage);
    }
}

std::shared_ptr<const Source::Entries> Source::children(const read::Run& run,
                                                        const format::Entry& entry,
                                                        std::size_t depth, bool keep) {
    if (const std::lock_guard lock(mutex_); nodes_.contains(entry.offset)) {
        return nodes_.at(entry.offset);
    }
    if (auto kept = lookups.children(run.number, entry); kept && depth < deepest_index) {
        return kept;
    }
    if (run.is_open()) {
        return unbundle(run, entry, keep);
    }
    Entries entries;
    const auto problem = read::damage_in([&] {
        format::require(depth < deepest_index, "it lies too deep");
        entries = log.node(entry, run.number);
    });
    auto found = std::make_shared<const Entries>(problem ? scan_for(run, entry, *problem)
                                                         : std::move(entries));
    if (keep && !problem) {
        lookups.keep_children(run.number, entry, found);
    }
    return found;
}

std::shared_ptr<const Source::Entries> Source::unbundle(const read::Run& run,
                                                        const format::Entry& bundle, bool keep) {
    auto entries = std::make_shared<Entries>();
    for (const read::BundledBlock& block : read::blocks_of(bundle, run)) {
        const auto problem = read::damage_in([&] { entries->push_back(read_entry(block, log)); });
        if (problem && run.may_be_torn(block.id)) {
            tear(run, block.id, bundle.summary.batch_min);
        } else if (problem) {
            report({message("block ", block.id.sequence, " of ",
                            read::writer_name(run, block.id.writer), ", at offset ", block.offset,
                            ", is lost: ", *problem)});
            const std::lock_guard lock(mutex_);
            lost_.insert({run.number, block.id});
        }
    }
    if (keep && entries->size() == bundle.summary.blocks) {
        lookups.keep_children(run.number, bundle, entries);
    }
    return entries;
}

void Source::tear(const read::Run& run, const format::BlockId& block, std::uint64_t batch) {
    const std::lock_guard lock(mutex_);
    torn_.insert({run.number, block});
    first_dropped_batch_ = std::min(first_dropped_batch_, batch);
}

Source::Entries Source::scan_for(const read::Run& run, const format::Entry& entry,
                                 const std::string& problem) {
    const format::Summary& wanted = entry.summary;
    Entries entries;
    {
        const std::lock_guard lock(scanning_);
        read::Survey& survey =
            surveys_.try_emplace(run.number, log, run.footer.run_start, run.footer_offset)
                .first->second;
        const auto& writers = survey.runs[run.number].writers;
        for (auto at = writers.lower_bound(wanted.first.writer);
             at != writers.end() && at->first <= wanted.last.writer; ++at) {
            for (const auto& [sequence, found] : at->second.blocks) {
                const format::BlockId id{at->first, sequence};
                if (id >= wanted.first && id <= wanted.last && !is_torn(run, id)) {
                    entries.push_back(found.entry);
                }
            }
        }
    }
    Damage damage{message("the index frame at offset ", entry.offset, " is damaged: ", problem),
                  entries.size() != wanted.blocks};
    if (damage.loses_data) {
        damage.message += message(". A scan found ", entries.size(), " of its ", wanted.blocks,
                                  " blocks, which start with one of ",
                                  read::writer_name(run, wanted.first.writer));
        if (!wanted.ids.empty()) {
            damage.message +=
                message(" and have IDs from ", wanted.ids.min, " to ", wanted.ids.max);
        }
    }
    report(damage);
    const std::lock_guard lock(mutex_);
    bad_nodes_.insert({run.number, wanted.first});
    return entries;
}

bool Source::load(const read::LogFile& view, const read::Run& run, const format::Entry& entry,
                  read::Block& out) {
    // Only its checksum tells whether an unsynced block exists.
    const bool may_be_torn = run.may_be_torn(entry.summary.first);
    std::string problem;
    try {
        view.block(entry, run.number, options.checksums || may_be_torn, out);
        return true;
    } catch (const Error& error) {
        const bool unreadable = error.code() == ErrorCode::io && !may_be_torn;
        if (error.code() != ErrorCode::damaged && !unreadable) {
            throw;
        }
        problem = error.what();
    }
    if (may_be_torn) {
        tear(run, entry.summary.first, entry.summary.batch_min);
    } else {
        lose(run, entry, problem);
    }
    return false;
}

void Source::lose(const read::Run& run, const format::Entry& entry, const std::string& problem) {
    report(read::lost_block(run, entry, log.layout, problem));
    const std::lock_guard lock(mutex_);
    lost_.insert({run.number, entry.summary.first});
}

bool Source::has_dropped(const read::Run& run, const format::Entry& entry) const {
    const auto within = [&](const std::set<RunBlock>& keys) {
        const auto found = keys.lower_bound({run.number, entry.summary.first});
        return found != keys.end() && *found <= RunBlock{run.number, entry.summary.last};
    };
    const std::lock_guard lock(mutex_);
    return within(lost_) || within(torn_) || (!entry.is_block && within(bad_nodes_));
}

std::uint64_t Source::torn_since_opening(const read::Run& run) const {
    const std::lock_guard lock(mutex_);
    return static_cast<std::uint64_t>(std::count_if(
        torn_.begin(), torn_.end(), [&](const RunBlock& key) { return key.first == run.number; }));
}

}  // namespace hlog::detail

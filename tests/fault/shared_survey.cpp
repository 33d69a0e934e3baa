#include "fault/shared_survey.hpp"

#include <functional>

#include "fault/content.hpp"
#include "model/message.hpp"
#include "read/open/source.hpp"
#include "support/sim/job.hpp"

namespace hlog::test {
namespace {

/// What `describe` returns or raises, without the path and the rank that an error starts with.
std::string outcome_of(const std::function<std::string()>& describe) {
    try {
        return describe();
    } catch (const Error& error) {
        std::string_view text = error.what();
        while (text.starts_with("log: ") || text.starts_with("rank ")) {
            text.remove_prefix(text.find(": ") + 2);
        }
        return message("error ", static_cast<int>(error.code()), ": ", text);
    }
}

/// The first `runs` runs and their blocks, from the catalog and the index alone.
std::string blocks_of(const Reader& reader, std::size_t runs) {
    std::string text;
    for (std::size_t run = 0; run < runs; ++run) {
        text += message("run with ", reader.runs().at(run).torn_blocks, " torn\n");
    }
    reader.blocks([&](const BlockInfo& block) {
        text += message(block.run, " ", block.rank, " ", block.thread, " ", block.sequence, " at ",
                        block.offset, " of ", block.histories, "\n");
    });
    return text;
}

std::string all_about(const Reader& reader, bool reading) {
    std::string text = blocks_of(reader, reader.runs().size());
    if (reading) {
        text += reader.digest({.share = {1, 3}}) + reader.digest();
    }
    const ResumePoint point = reader.resume_point();
    text += message(to_string(reader.state()), ", from ", point.batch, " ", point.ended, ", N ",
                    reader.count().histories.value_or(0), "\n");
    for (const Damage& damage : reader.damage()) {
        text += damage.message + "\n";
    }
    return text;
}

std::string difference(const std::string& alone, const std::string& shared, std::uint64_t ranks) {
    return alone == shared ? "" : message("alone:\n", alone, "\non ", ranks, " ranks:\n", shared);
}

std::shared_ptr<detail::Source> checking_all(const sim::Disk& disk) {
    return detail::Source::open(std::make_shared<sim::DiskFile>(disk.inode("log"), sim::Process{}),
                                "log", {}, read::Check::all);
}

}  // namespace

std::string shared_reading_differs(const sim::Image& log, std::uint64_t ranks, std::uint64_t seed) {
    sim::Disk disk;
    disk.create("log", log);
    const ReadOptions options{.on_damage = seed % 4 == 0 ? OnDamage::raise : OnDamage::skip};
    const auto describe = [](const Reader& reader) {
        const std::string at_opening = all_about(reader, false);
        return at_opening + all_about(reader, true);
    };
    const std::string alone = outcome_of([&] { return describe(disk.reader("log", options)); });
    std::string found;
    sim::run(disk, {.ranks = ranks, .seed = seed}, [&](sim::Rank& rank) {
        const bool looks = rank.number() == seed % ranks;
        const std::string shared = outcome_of([&] {
            const Reader reader = rank.shared_reader("log", options);
            return looks ? describe(reader) : "";
        });
        found += looks ? difference(alone, shared, ranks) : "";
    });
    return found;
}

std::string shared_resume_differs(const sim::Image& log, std::uint64_t ranks, std::uint64_t seed) {
    sim::Disk single;
    single.create("log", log);
    std::size_t runs = 0;
    const std::string alone = outcome_of([&] {
        // A recovery lengthens the file with zeros, which may complete its last frame.
        const auto first = checking_all(single)->catalog();
        single.image("log").truncate(std::max(log.size(), first->frames_end));
        if (first->runs.back().is_open() &&
            !checking_all(single)->catalog()->runs.back().is_open()) {
            single.image("log") = log;  // A footer that no slot vouches for is not completed.
        }
        const Reader reader(checking_all(single));
        runs = reader.runs().size();
        return message(reader.resume_point().batch, " ", reader.count().histories.value_or(0), "\n",
                       blocks_of(reader, runs));
    });

    sim::Disk disk;
    disk.create("log", log);
    TableSchemas tables = tables_of_hits(false);
    static_cast<void>(failure_of([&] {
        std::vector<Damage> ignored;
        const sim::DiskFile file(disk.inode("log"), sim::Process{});
        tables = read::read_header(file, ignored).tables;
    }));
    std::string found;
    sim::run(disk, {.ranks = ranks, .seed = seed}, [&](sim::Rank& rank) {
        const bool looks = rank.number() == seed % ranks;
        bool opened = false;
        const std::string shared = outcome_of([&] {
            const auto writer = rank.open("log", tables, {.mode = Mode::resume});
            opened = true;
            return looks ? message(writer.batch(), " ", writer.resumed_histories(), "\n",
                                   blocks_of(disk.reader("log"), runs))
                         : "";
        });
        // Only a resume reads synced blocks for their IDs, and so meets damage in them.
        const bool needed_lost_block =
            !opened && shared.find(". It held ") != std::string::npos &&
            single.reader("log", {.on_damage = OnDamage::skip}).verify().state == State::damaged;
        if (looks && !needed_lost_block) {
            found = difference(alone, shared, ranks);
        }
        if (looks && !opened && disk.image("log").bytes() != log.bytes()) {
            found += "a refused resume has changed the log";
        }
    });
    return found;
}

}  // namespace hlog::test

// What a user does to a log between two jobs: `hlogtool merge`, with `--salvage` after damage.

#include <algorithm>
#include <filesystem>

#include <hlog/merge.hpp>

#include "fault/campaign.hpp"
#include "io/posix_file.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

/// Flips a bit in the first page of a random block, and returns that block.
std::optional<BlockInfo> damage_a_block(Campaign& campaign, const Reader& reader,
                                        sim::Image& image) {
    std::vector<BlockInfo> blocks;
    reader.blocks([&](const BlockInfo& block) { blocks.push_back(block); });
    if (blocks.empty()) {
        return std::nullopt;
    }
    const BlockInfo& block = blocks[campaign.random.below(blocks.size())];
    const std::uint64_t at = block.offset + campaign.random.below(sim::Image::page_bytes);
    std::byte byte{};
    image.read(at, {&byte, 1});
    byte ^= std::byte{1};
    image.write(at, {&byte, 1});
    return block;
}

Bytes content_of(const std::filesystem::path& path) {
    const io::PosixFile file(path, io::PosixFile::Access::read);
    Bytes bytes(file.size());
    bytes.resize(file.read(0, bytes));
    return bytes;
}

}  // namespace

void merge_log(Campaign& campaign) {
    sim::Disk& disk = campaign.disk;
    const Reader before = disk.reader(Campaign::log);
    const std::uint64_t histories = read_all(before).finished();
    if (before.runs().back().end != RunInfo::End::closed) {
        campaign.ended_by_close = 0;
    }
    sim::Image image = disk.image(Campaign::log);
    const std::optional<BlockInfo> lost =
        campaign.random.one_in(2) ? damage_a_block(campaign, before, image) : std::nullopt;
    campaign.story +=
        lost ? "salvage, less a block of batch " + std::to_string(lost->batch) + "\n" : "merge\n";
    ++campaign.tally[lost ? "salvages" : "merges"];

    const TempDir directory;
    const std::filesystem::path input = directory / "in.hlog";
    image.save(input);
    merge({&input, 1}, directory / "out.hlog",
          {.ordered = campaign.random.one_in(3), .salvage = lost.has_value()});
    disk.remove(Campaign::log);
    disk.create(Campaign::log, sim::Image(content_of(directory / "out.hlog")));
    disk.sync_names();

    const Content found = read_all(disk.reader(Campaign::log));
    const std::string objection = campaign.model.objection(found, {});
    campaign.expect(objection.empty(), "after a merge, " + objection);
    campaign.expect(found.finished() == histories - (lost ? lost->histories : 0),
                    "a merge changed the count of histories");
    campaign.model.restart_from(found);
    campaign.must_exist = campaign.must_be_closed = true;
    if (lost) {
        campaign.ended_flushed = 0;
        campaign.ended_by_close = std::min(campaign.ended_by_close, lost->batch);
    }
    campaign.ended_synced = campaign.ended_flushed;
}

}  // namespace hlog::test

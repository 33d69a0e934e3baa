#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <hlog/reader.hpp>

#include "read/open/catalog.hpp"
#include "read/open/lookup_cache.hpp"

namespace hlog::detail {

/// An open log, shared by a reader and its scans. It applies the policy on damage, and remembers
/// what was lost, to leave it out of the counts. Thread-safe.
class Source {
public:
    using Entries = std::vector<format::Entry>;
    using Nodes =
        std::map<std::uint64_t, std::shared_ptr<const Entries>>;  ///< Index frames, by offset.

    Source(std::shared_ptr<const io::File> file, format::Header header, std::string name,
           const ReadOptions& chosen, read::Check check);

    /// Reads the header and the catalog.
    static std::shared_ptr<Source> open(std::shared_ptr<const io::File> file, std::string name,
                                        const ReadOptions& chosen,
                                        read::Check check = read::Check::tails);

    /// Takes a catalog, and index frames, that have been read elsewhere.
    void adopt(read::Catalog catalog, Nodes nodes = {});
    void refresh();

    [[nodiscard]] std::shared_ptr<const read::Catalog> catalog() const;
    [[nodiscard]] std::vector<Damage> damage() const;

    /// Notes `damage`, once, and raises it if it loses data and the policy says so.
    void report(const Damage& damage);

    /// The entries under an index entry. If its frame is bad, they come from a scan. With
    /// `keep`, an intact frame goes to `lookups`.
    std::shared_ptr<const Entries> children(const read::Run& run, const format::Entry& entry,
                                            std::size_t depth, bool keep = false);

    /// Reads a block into `out`. Returns false if it is torn, or is lost and to be skipped.
    bool load(const read::Run& run, const format::Entry& entry, read::Block& out) {
        return load(log, run, entry, out);
    }

    /// Likewise, from another view of the same file.
    bool load(const read::LogFile& view, const read::Run& run, const format::Entry& entry,
              read::Block& out);

    /// Reports a block as lost, and takes it out of the counts.
    void lose(const read::Run& run, const format::Entry& entry, const std::string& problem);

    /// Whether the counts of `entry` may be wrong, as something under it was dropped or is bad.
    [[nodiscard]] bool has_dropped(const read::Run& run, const format::Entry& entry) const;

    /// The unsynced blocks of `run` that turned out to be torn after opening.
    [[nodiscard]] std::uint64_t torn_since_opening(const read::Run& run) const;

    /// As `Reader::resume_point`.
    [[nodiscard]] ResumePoint resume_point() const;

    const read::LogFile log;
    const std::string path;
    const ReadOptions options;
    read::LookupCache lookups;

private:
    using RunBlock =
        std::pair<std::uint64_t, format::BlockId>;  ///< A run's number, and a block in it.

    std::shared_ptr<const Entries> unbundle(const read::Run& run, const format::Entry& bundle,
                                            bool keep);
    /// Takes an unsynced block out of the counts. `batch` is its own, or a lower one.
    void tear(const read::Run& run, const format::BlockId& block, std::uint64_t batch);
    Entries scan_for(const read::Run& run, const format::Entry& entry, const std::string& problem);

    std::mutex scanning_;  ///< Guards the next two.
    read::CatalogReader catalog_reader_;
    std::map<std::uint64_t, read::Survey> surveys_;

    mutable std::mutex mutex_;  ///< Guards the rest.
    std::shared_ptr<const read::Catalog> catalog_;
    Nodes nodes_;
    std::vector<Damage> damage_;
    std::set<std::string> reported_;
    std::set<RunBlock> lost_;
    std::set<RunBlock> torn_;
    std::uint64_t first_dropped_batch_ = UINT64_MAX;  ///< Of the lost and the torn blocks.
    std::set<RunBlock> bad_nodes_;  ///< The first block under each damaged index frame.
};

}  // namespace hlog::detail

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hlog/convert.hpp>

#include "analysis/projection.hpp"

namespace hlog::convert {

/// Tells a reader of an export, and a later import, how its floats were rounded.
inline constexpr const char* precision_attribute = "hlog.precision";

/// In an HDF5 file of named tables: their names, with commas between. Each is a data set.
inline constexpr const char* tables_attribute = "hlog.tables";

/// The data set that tells which rows of tables without a key belong to one history.
inline constexpr const char* lengths_dataset = "hlog.lengths";

/// One export, as the writer of a format sees it.
class Export {
public:
    using VisitRows = std::function<void(std::span<const std::byte>)>;

    Export(const Reader& log, const ExportOptions& options);

    [[nodiscard]] const Reader& log() const { return log_; }
    [[nodiscard]] const ExportOptions& options() const { return options_; }

    /// The chosen fields, packed.
    [[nodiscard]] const Schema& schema() const { return schema_; }

    /// For each byte of such a row, the bits that its float has kept.
    [[nodiscard]] Bytes kept_bits_by_byte() const {
        return projection_.kept_bits_by_byte(log_.precision());
    }

    /// Calls `visit` with the selected rows, laid out as `schema()`, a piece at a time. They come
    /// batch by batch, unless that would change what `skip` and `limit` select.
    void scan(const VisitRows& visit);

    /// The same a history at a time, or a row at a time if the grouping is unknown.
    void scan_histories(const VisitRows& visit);

    /// Makes later scans pass over the rows for which `wanted` is false. Their histories still
    /// count.
    void keep_only(std::function<bool(const std::byte* row)> wanted) {
        wanted_ = std::move(wanted);
    }

    // The rest is about the latest scan. Counts leave out what it lost to damage.

    [[nodiscard]] Outcome outcome() const { return {{records_, histories({})}, notes_}; }

    /// The log's attributes as they hold for the selection, without the lineage.
    [[nodiscard]] Attributes attributes();

    /// The attribute that lets a merge recognise these histories once they are imported again.
    [[nodiscard]] Attributes lineage();

    /// Empty if all is in batch 0, or if the rows did not come batch by batch, which is noted.
    [[nodiscard]] std::vector<Batch> batches();

    [[nodiscard]] bool has_several_batches() const { return rows_by_batch_.size() > 1; }

    /// For a format that cannot hold batches: notes their loss, if there were several.
    void note_lost_batches();

    /// For a format that cannot hold the number of histories: notes its loss, if it is known.
    void note_lost_count();

    void note(std::string sentence) { notes_.push_back(std::move(sentence)); }

    /// Adds the records and the notes of the export of one of the log's tables.
    void take_in(const Export& part) {
        records_ += part.records_;
        for (const std::string& sentence : part.notes_) {
            if (std::find(notes_.begin(), notes_.end(), sentence) == notes_.end()) {
                note(sentence);
            }
        }
    }

private:
    void scan(bool by_history, const VisitRows& visit);

    [[nodiscard]] std::optional<std::uint64_t> histories(std::optional<Range> batch) const;

    /// The rows that are wanted, in `kept` unless all are.
    std::span<const std::byte> wanted_of(std::span<const std::byte> rows, Bytes& kept) const;

    const Reader& log_;
    const ExportOptions& options_;
    analysis::Projection projection_;
    Schema schema_;
    std::function<bool(const std::byte*)> wanted_;
    std::uint64_t records_ = 0;
    std::map<std::uint64_t, std::uint64_t> rows_by_batch_;
    bool batches_ascend_ = true;
    std::vector<std::string> notes_;
};

/// Each writes a whole file. Their errors leave it to the caller to name it.
void write_npy(Export& job, const std::filesystem::path& path);
void write_hdf5(Export& job, const std::filesystem::path& path);
void write_openmc_source(Export& job, const std::filesystem::path& path);
void write_mcpl(Export& job, const std::filesystem::path& path);

/// The names in a file's `tables_attribute`, if it has one.
std::vector<std::string> hdf5_tables(const std::filesystem::path& path);

}  // namespace hlog::convert

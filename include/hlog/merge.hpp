#pragma once

/// Makes a new log from others. Histories stay whole and keep their batches, and those with no
/// record are carried over too, so the count of finished histories stays right.
///
/// The output has the attributes on which all inputs agree. Those whose names begin with `hlog.`
/// say where it came from, and hold the rest. It is written as an `OutputFile`.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <hlog/export.hpp>
#include <hlog/info.hpp>
#include <hlog/output_file.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>

namespace hlog {

struct FilterOptions {
    /// The fields to keep, or all if empty. A part of one, as `u[2]`, becomes a field of that name.
    std::vector<std::string> fields{};
    bool force = false;    ///< Replaces an existing output.
    bool salvage = false;  ///< Takes what is intact of a damaged input, instead of refusing it.
    Progress progress{};
    std::optional<Compression> compression{};  ///< By default that of the input.
    /// Rounds floats further. The output never claims more bits than the input has.
    Precision precision{};
    /// The table that `fields` and the query's `where` are for: by default the first. The others
    /// are kept as they are. With several tables, `skip` and `limit` are refused.
    std::string table{};
};

struct MergeOptions {
    /// Sorts the output by batch and key.
    bool ordered = false;
    /// Gives new IDs in place of refusing repeated ones. Each input's IDs are shifted to follow
    /// those of the input before. If that would overflow, or one input repeats an ID, the
    /// histories are numbered from 0 as they come.
    bool renumber = false;
    /// Accepts inputs with equal `seed` attributes. These usually hold the same histories twice.
    bool allow_same_seed = false;
    bool force = false;    ///< Replaces an existing output.
    bool salvage = false;  ///< Takes what is intact of damaged inputs, instead of refusing them.
    /// For sorting, however many the inputs. See `Query::memory_bytes`.
    std::size_t memory_bytes = Query{}.memory_bytes;
    Progress progress{};
    /// Accepts inputs that go back to one log or imported file, and may hold the same histories of
    /// it. Any that they do share count twice.
    bool allow_overlap = false;
    /// By default that of the input that is compressed most.
    std::optional<Compression> compression{};
    /// Rounds floats further. The output never claims more bits than any input has.
    Precision precision{};
};

struct Rewritten {
    Counts counts{};               ///< Of the output, with the records of all tables.
    std::vector<Reader> inputs{};  ///< They tell their state, and what damage was met.
    /// What else the user should know of the output, in sentences.
    std::vector<std::string> notes{};
    /// For a merge: the attributes that the inputs do not all have alike, other than those that
    /// are meant to differ (`seed`, names that begin with `hlog.`, and MCPL's stat:sum values).
    std::vector<std::string> differing_attributes{};
};

/// Writes what `query` selects. The output's count of finished histories is that of
/// `Reader::count(query)`: a history that loses all its records to `where` is still finished.
HLOG_API Rewritten filter(const std::filesystem::path& input, const std::filesystem::path& output,
                          const Query& query, const FilterOptions& options = {});

/// Writes the histories of all inputs. Raises `ErrorCode::mismatch`, naming the files, if their
/// schemas differ, if two may hold the same histories of one log, or if a batch and ID, or the seed
/// of any run, repeats. Parts that `filter` cut from one log may share its seed, as long as they
/// keep their IDs.
HLOG_API Rewritten merge(std::span<const std::filesystem::path> inputs,
                         const std::filesystem::path& output, const MergeOptions& options = {});

}  // namespace hlog

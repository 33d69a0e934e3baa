#include "convert/export.hpp"

#include <hlog/output_file.hpp>

#include "analysis/lineage.hpp"
#include "analysis/provenance.hpp"
#include "analysis/stat_sums.hpp"
#include "convert/phase_space/formats.hpp"
#include "convert/phase_space/iaea.hpp"
#include "convert/support.hpp"

namespace hlog::convert {

namespace {

bool cuts_rows(const Query& query) {
    return query.skip != 0 || query.limit;
}

/// Selects the same finished histories as `query`, and can be counted from the index alone.
Query histories_of(Query query) {
    query.where.clear();
    query.order = Order::stored;
    return query;
}

using FormatWriter = void (*)(Export&, const std::filesystem::path&);

/// MCPL adds its ending to a name that lacks it in lower case.
void write_mcpl_in_any_case(Export& job, const std::filesystem::path& path) {
    const std::filesystem::path lower =
        path.parent_path() / (has_ending(path, ".gz") ? "list.mcpl.gz" : "list.mcpl");
    write_mcpl(job, lower);
    std::filesystem::rename(lower, path);
}

/// Null for IAEA, which has two files.
FormatWriter writer_for(const std::string& name, const ExportOptions& options) {
    const bool hdf5 = has_ending(name, ".h5") || has_ending(name, ".hdf5");
    const bool mcpl = has_ending(name, ".mcpl") || has_ending(name, ".mcpl.gz");
    const bool iaea = phase_space::iaea_names(name).has_value();
    const auto refuse_if = [&](bool wrong, const char* problem) {
        if (wrong) {
            raise(ErrorCode::invalid_argument, name + ": " + problem);
        }
    };
    if (options.as == ExportAs::openmc) {
        refuse_if(!hdf5, "a source file for OpenMC is HDF5, so end its name in .h5");
        refuse_if(!options.dataset.empty() && options.dataset != "source_bank",
                  "the data set of a source file for OpenMC is always source_bank");
        return write_openmc_source;
    }
    refuse_if(!hdf5 && !mcpl && !iaea && !has_ending(name, ".npy"),
              "its ending names no format; use .npy, .h5, .mcpl, .mcpl.gz or .IAEAphsp (or .csv in "
              "hlogtool). TOPAS and EGSnrc read .IAEAphsp; for Parquet, use pyarrow.table(log) in "
              "Python");
    refuse_if(!hdf5 && !options.dataset.empty(), "only an HDF5 file has a data set to name");
    refuse_if(!mcpl && !iaea && !options.mapping.empty(),
              "only MCPL, IAEA and --as openmc take a mapping");
    return hdf5 ? write_hdf5 : mcpl ? write_mcpl_in_any_case : iaea ? nullptr : write_npy;
}

Outcome export_iaea(Export& job, const phase_space::Files& files, const std::filesystem::path& in) {
    OutputFile data(files.data, job.options().force, {&in, 1});
    OutputFile header(files.header, job.options().force, {&in, 1});
    with_context("cannot export to " + files.data.string(),
                 [&] { phase_space::write_iaea(job, data.path(), header.path()); });
    Outcome outcome = job.outcome();
    data.commit();
    header.commit();
    return outcome;
}

}  // namespace

Export::Export(const Reader& log, const ExportOptions& options)
    : log_(log),
      options_(options),
      projection_(log.schema(), options.fields),
      schema_(projection_.schema()) {}

void Export::scan(const VisitRows& visit) {
    // A format's library may take as long over a few rows as over thousands.
    constexpr std::size_t least_piece_bytes = 64 << 10;
    Bytes gathered;
    const auto pass_on_gathered = [&] {
        if (!gathered.empty()) {
            visit(gathered);
            gathered.clear();
        }
    };
    scan(false, [&](std::span<const std::byte> piece) {
        if (gathered.size() + piece.size() > least_piece_bytes) {
            pass_on_gathered();
        }
        if (piece.size() < least_piece_bytes) {
            gathered.insert(gathered.end(), piece.begin(), piece.end());
        } else {
            visit(piece);
        }
    });
    pass_on_gathered();
}

void Export::scan_histories(const VisitRows& visit) {
    scan(true, visit);
}

void Export::scan(bool by_history, const VisitRows& visit) {
    Query query = options_.query;
    if (query.order == Order::stored && !cuts_rows(query)) {
        query.order = Order::batch;
    }
    const std::uint64_t total = query.where.empty() ? log_.count(histories_of(query)).records : 0;
    records_ = 0;
    rows_by_batch_.clear();
    Bytes scratch;
    Bytes kept;
    Scan rows = projection_.scan(log_, query);
    while (const Chunk* chunk = rows.next()) {
        const std::uint64_t before = records_;
        const auto pass_on = [&](std::span<const std::byte> all) {
            if (const std::span<const std::byte> piece = wanted_of(all, kept); !piece.empty()) {
                visit(piece);
                records_ += piece.size() / schema_.record_bytes();
            }
        };
        if (chunk->records > 0) {
            Chunk chosen = *chunk;
            chosen.data = projection_(chunk->data, scratch);
            by_history ? chosen.for_each_history(pass_on) : pass_on(chosen.data);
        }
        if (records_ != before) {
            rows_by_batch_[chunk->batch] += records_ - before;
            batches_ascend_ = batches_ascend_ && rows_by_batch_.rbegin()->first == chunk->batch;
        }
        if (options_.progress) {
            options_.progress(records_, total);
        }
    }
}

std::span<const std::byte> Export::wanted_of(std::span<const std::byte> rows, Bytes& kept) const {
    if (!wanted_) {
        return rows;
    }
    kept.clear();
    for (std::size_t at = 0; at < rows.size(); at += schema_.record_bytes()) {
        if (wanted_(&rows[at])) {
            kept.insert(kept.end(), &rows[at], &rows[at] + schema_.record_bytes());
        }
    }
    return kept;
}

std::optional<std::uint64_t> Export::histories(std::optional<Range> batch) const {
    Query query = histories_of(options_.query);
    query.batch = batch ? batch : query.batch;
    return cuts_rows(query) ? std::nullopt : log_.count(query).histories;
}

Attributes Export::attributes() {
    Attributes attributes = analysis::selected_stat_sums(log_, options_.query, notes_);
    attributes.merge(analysis::attributes_and_earlier_seeds(log_));
    attributes.erase(analysis::lineage_attribute);
    if (const Precision precision = projection_.precision(log_.precision());
        !precision.bits.empty()) {
        attributes[precision_attribute] = to_string(precision);
    }
    return attributes;
}

Attributes Export::lineage() {
    analysis::Lineage lineage = analysis::lineage_of(log_, options_.query);
    if (!batches_ascend_) {
        for (analysis::Portion& portion : lineage) {
            portion.ranges.erase(analysis::batch_axis);  // An import puts all in batch 0.
        }
    }
    Attributes attributes;
    analysis::record_lineage(lineage, attributes, notes_);
    return attributes;
}

std::vector<Batch> Export::batches() {
    if (!batches_ascend_) {
        note_lost_batches();
        return {};
    }
    // A share is cut from the whole selection, so it cannot be counted batch by batch.
    const bool countable = !cuts_rows(options_.query) && options_.query.share.count == 1;
    std::map<std::uint64_t, Batch> found;
    for (const auto& [number, rows] : rows_by_batch_) {
        found.emplace_hint(found.end(), number, Batch{number, rows});
    }
    if (countable) {
        const bool known = log_.count().histories.has_value();
        const bool grouped = log_.grouping_known();
        const auto add = [&](const BlockInfo& block) {
            Batch& batch = found.try_emplace(block.batch, Batch{block.batch}).first->second;
            batch.histories += known ? block.histories - (grouped ? 0 : block.records) : 0;
        };
        log_.blocks(add, histories_of(options_.query));
    }
    std::vector<Batch> result;
    if (!found.empty() && found.rbegin()->first != 0) {
        for (auto& [number, batch] : found) {
            if (countable && options_.query.history) {  // A range of IDs may cut through blocks.
                batch.histories = histories(Range{number}).value_or(0);
            }
            result.push_back(batch);
        }
    }
    return result;
}

void Export::note_lost_batches() {
    if (has_several_batches()) {
        note("the rows come from " + std::to_string(rows_by_batch_.size()) +
             " batches, which the output does not tell apart");
    }
}

void Export::note_lost_count() {
    if (const std::optional<std::uint64_t> count = histories({})) {
        note("a .npy file cannot hold the number of histories; to import it, give --histories " +
             std::to_string(*count));
    }
}

Outcome export_file(const Reader& log, const std::filesystem::path& out,
                    const ExportOptions& options) {
    const FormatWriter write = writer_for(out.string(), options);
    const std::filesystem::path in = log.path();
    Export job(log, options);
    if (const TableSchemas tables = log.tables(); tables.size() > 1 && write != write_hdf5) {
        job.note("the output holds only the first table, " + in_quotes(tables[0].name) +
                 "; --table picks another, and an HDF5 file takes them all");
    }
    if (const auto pair = phase_space::iaea_names(out)) {
        return export_iaea(job, *pair, in);
    }
    OutputFile file(out, options.force, {&in, 1});
    with_context("cannot export to " + out.string(), [&] { write(job, file.path()); });
    Outcome outcome = job.outcome();
    file.commit();
    return outcome;
}

}  // namespace hlog::convert

#include <algorithm>
#include <utility>

#include <hlog/convert.hpp>
#include <hlog/output_file.hpp>

#include "analysis/join.hpp"
#include "analysis/lineage.hpp"
#include "convert/annotations.hpp"
#include "convert/export.hpp"
#include "convert/foreign_file.hpp"
#include "convert/gzip.hpp"
#include "convert/hashed_table.hpp"
#include "convert/npy_dtype.hpp"
#include "convert/phase_space/formats.hpp"
#include "convert/support.hpp"
#include "model/tables.hpp"

namespace hlog::convert {

namespace {

using Tick = std::function<void(std::uint64_t rows)>;

/// Some rows of another table. Tells `tick` how many each read took.
class Slice : public Table {
public:
    Slice(Table& whole, std::uint64_t first, std::uint64_t rows, const Tick& tick)
        : Table({whole.description().name, whole.schema(), rows}),
          whole_(whole),
          first_(first),
          tick_(tick) {}

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        whole_.read(first_ + first, {out, count * schema().record_bytes()});
        tick_(count);
    }

    Table& whole_;
    std::uint64_t first_;
    const Tick& tick_;
};

/// Serves small reads from a piece that it reads ahead. Each call to HDF5 costs as much as
/// thousands of rows.
class ReadAhead : public Table {
public:
    explicit ReadAhead(std::unique_ptr<Table> source)
        : Table(source->description()), source_(std::move(source)) {}

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        const std::size_t row_bytes = schema().record_bytes();
        if (count > piece_rows(row_bytes) / 4) {
            return source_->read(first, {out, count * row_bytes});
        }
        if (first < first_ || first + count > first_ + piece_.size() / row_bytes) {
            piece_.resize(std::min<std::uint64_t>(piece_rows(row_bytes), rows() - first) *
                          row_bytes);
            first_ = first;
            source_->read(first, piece_);
        }
        std::copy_n(&piece_[(first - first_) * row_bytes], count * row_bytes, out);
    }

    std::unique_ptr<Table> source_;
    std::uint64_t first_ = 0;  ///< The row with which `piece_` starts.
    Bytes piece_;
};

enum class Format : std::uint8_t { npy, hdf5, mcpl, phase_space };

/// An HDF5 file may begin with a block of its user's, of 512 bytes times a power of 2.
bool has_hdf5_signature(const std::string& start) {
    for (std::size_t at = 0; at < start.size(); at = std::max<std::size_t>(512, 2 * at)) {
        if (start.compare(at, 4, "\x89HDF") == 0) {
            return true;
        }
    }
    return false;
}

/// Goes by the content, and by the name where that does not tell.
Format format_of(const std::filesystem::path& path) {
    const std::string start = first_bytes(path);
    if (start.starts_with("\x89HLOG")) {
        raise(ErrorCode::not_a_log, path.string(), " is a log already");
    }
    if (start.starts_with(npy_magic)) {
        return Format::npy;
    }
    if (start.starts_with("MCPL") ||
        (start.starts_with(gzip_magic) && !has_ending(path, ".csv.gz"))) {
        return Format::mcpl;
    }
    if (has_hdf5_signature(start)) {
        return Format::hdf5;
    }
    refuse_foreign_file(path, start);
    if (start.starts_with("PK")) {
        return Format::npy;  // Its reader says what to do with an archive.
    }
    if (has_ending(path, ".h5") || has_ending(path, ".hdf5")) {
        return Format::hdf5;
    }
    raise(ErrorCode::not_a_log, path.string(),
          " is not a .npy, HDF5 or MCPL file, nor an IAEA, EGSnrc or TOPAS phase space");
}

/// A file to import.
struct Input {
    std::filesystem::path path;
    std::optional<phase_space::Files> files = phase_space::files_of(path);
    Format format = files ? Format::phase_space : format_of(path);

    [[nodiscard]] std::unique_ptr<Table> open(const ImportOptions& options) const {
        const std::string& dataset = options.dataset;
        if (format == Format::hdf5) {
            return open_hdf5(path, dataset);
        }
        if (!dataset.empty()) {
            raise(ErrorCode::invalid_argument,
                  path.string() + " is not an HDF5 file, so it has no data set to choose");
        }
        if (files) {
            return phase_space::open(*files, options.histories);
        }
        return format == Format::mcpl ? open_mcpl(path) : open_npy(path);
    }
};

/// Appends all rows, and returns how many histories that counted.
std::uint64_t append_rows(Table& table, RawWriter& log, std::size_t memory_bytes,
                          const Tick& tick) {
    if (table.schema().key() == nullptr) {
        for_each_piece(table, 0, table.rows(), [&](std::span<const std::byte> rows) {
            log.append_each(rows.data(), rows.size() / table.schema().record_bytes());
            return true;
        });
        return 0;
    }
    if (keys_ascend(table)) {
        return append_ascending(table, log);
    }
    Gatherer gatherer(table.schema(), memory_bytes);
    for_each_piece(table, 0, table.rows(), [&](std::span<const std::byte> rows) {
        gatherer.add(rows);
        return true;
    });
    return gatherer.append_to(log, tick);
}

/// Counts histories without a row, so that `counted` becomes `wanted`.
void make_up(RawWriter& log, std::uint64_t counted, std::uint64_t wanted, const std::string& name) {
    if (wanted < counted) {
        raise(ErrorCode::invalid_argument,
              name + " holds " + std::to_string(counted) + " histories, more than the " +
                  std::to_string(wanted) + " stated; check the key and the count");
    }
    log.append_unnamed(wanted - counted);
}

/// Where the log's number of histories comes from, if that might surprise the user.
std::optional<std::string> note_on_count(const Description& file, const ImportOptions& options,
                                         std::optional<std::uint64_t> histories, bool from_ids) {
    if (!histories) {
        return std::nullopt;
    }
    const std::string stated =
        file.histories ? " states " + std::to_string(*file.histories) + " histories" : "";
    if (from_ids) {
        const char* const other = options.batch_field ? " for other batches" : " for another key";
        return file.name + (file.histories ? stated + other : " states no count") +
               ", so the number of histories is taken to be that of its distinct IDs, " +
               std::to_string(*histories) + "; give --histories if some left no row";
    }
    if (options.histories && file.histories && file.histories != histories) {
        return file.name + stated + ", but the log counts " + std::to_string(*histories) +
               ", as asked";
    }
    return std::nullopt;
}

/// The attributes that let a merge tell which histories the log holds. A file that was exported
/// from a log may say so. Any other is an original, unless it has no row to recognise it by.
Attributes lineage_attributes(const HashedTable& file, const std::optional<std::string>& key,
                              bool rebatched, std::vector<std::string>& notes) {
    std::optional<analysis::Lineage> lineage =
        analysis::recorded_lineage(file.description().attributes);
    if (!lineage && file.rows() != 0) {
        lineage = analysis::Lineage{{"file-" + file.hash()}};
    }
    Attributes attributes;
    if (lineage) {
        if (key && key != file.description().key) {
            analysis::renumber(*lineage, analysis::id_axis_for(*key));
        }
        for (analysis::Portion& portion : *lineage) {
            if (rebatched) {
                portion.ranges.erase(analysis::batch_axis);
            }
        }
        analysis::record_lineage(*lineage, attributes, notes);
    }
    return attributes;
}

/// The precision that an export stated. It stays an attribute if it names other fields than the
/// file has, as in MCPL.
Precision take_precision(Attributes& attributes, const Schema& schema) {
    const auto found = attributes.find(precision_attribute);
    const auto* const text =
        found == attributes.end() ? nullptr : std::get_if<std::string>(&found->second);
    Precision precision;
    if (text != nullptr && !failure_of([&] {
            precision = analysis::Projection(schema.packed(), {}).precision(parse_precision(*text));
        })) {
        attributes.erase(found);
    }
    return precision;
}

/// Makes a log of one table at `path`, and does not sync it.
Outcome import_table(const Input& in, const std::filesystem::path& path,
                     const ImportOptions& options, const std::string& name = default_table) {
    std::unique_ptr<Table> table = in.open(options);
    Description with_units = table->description();
    set_units(with_units, options.units);
    auto hashing = std::make_unique<HashedTable>(std::move(with_units), std::move(table));
    const HashedTable& original = *hashing;
    table = std::move(hashing);
    const std::optional<std::string> key = options.key ? options.key : table->description().key;
    if (key) {
        table = with_key(std::move(table), *key);
    }
    const bool rebatched =
        options.batch_field && apply_batch_field(table, *options.batch_field, options.progress);
    table = std::make_unique<ReadAhead>(std::move(table));
    const Description& description = table->description();

    // What the file says of its histories holds for its own key and batches, and unless the caller
    // knows better. A phase space counts primaries, whatever the key.
    const bool regrouped = in.format != Format::phase_space && description.key &&
                           (key != description.key || rebatched);
    const bool use_stated =
        !regrouped && (!options.histories || options.histories == description.histories);
    const std::optional<std::uint64_t> total =
        use_stated ? description.histories : options.histories;
    const bool known = total || (key && !(use_stated && description.histories_unknown));

    Attributes attributes = description.attributes;
    attributes.erase(analysis::lineage_attribute);
    const Precision earlier = take_precision(attributes, table->schema());
    RawWriter log(path, TableSchemas{{name, table->schema()}},
                  {.attributes = std::move(attributes),
                   .sync_on_close = false,  // Committing the file syncs it.
                   .histories_known = known,
                   .grouping_known = key.has_value(),
                   .compression = options.compression,
                   .precision = options.precision,
                   .source_precision = earlier});
    // Rows with a key pass twice: to be checked or sorted, and then to be appended.
    const std::uint64_t work = table->rows() * (key ? 2 : 1);
    std::uint64_t done = 0;
    const Tick tick = [&](std::uint64_t rows) {
        done = std::min(done + rows, work);
        if (options.progress) {
            options.progress(done, work);
        }
    };
    std::uint64_t first = 0;
    std::uint64_t counted = 0;
    for (const Batch& batch : description.batches.empty()
                                  ? std::vector<Batch>{{.rows = table->rows()}}
                                  : description.batches) {
        log.set_batch(batch.number);
        Slice rows(*table, std::exchange(first, first + batch.rows), batch.rows, tick);
        const std::uint64_t found = append_rows(rows, log, options.memory_bytes, tick);
        const std::uint64_t wanted = use_stated ? std::max(batch.histories, found) : found;
        log.append_unnamed(wanted - found);
        counted += wanted;
    }
    Outcome outcome{{table->rows(), known ? std::optional(total.value_or(counted)) : std::nullopt},
                    description.notes};
    if (total) {
        make_up(log, counted, *total, description.name);
        if (*total > counted && description.batches.size() > 1) {
            outcome.notes.push_back(description.name + " does not tell the batches of " +
                                    std::to_string(*total - counted) +
                                    " histories, so all of those count in the last batch");
        }
    }
    if (auto note = note_on_count(description, options, outcome.counts.histories, !total)) {
        outcome.notes.push_back(std::move(*note));
    }
    log.close(lineage_attributes(original, key, rebatched, outcome.notes));
    return outcome;
}

/// Imports each table of an HDF5 export to a log beside `path`, and then joins those.
Outcome import_tables(const Input& in, const std::filesystem::path& path,
                      const std::vector<std::string>& names, const ImportOptions& options) {
    if (!options.units.empty() || options.batch_field) {
        raise(ErrorCode::invalid_argument, in.path.string(), " has several tables; to give ",
              options.batch_field ? "a batch field" : "units", ", pick one with --dataset");
    }
    Outcome outcome;
    std::size_t parts = 0;
    const auto import_part = [&](const ImportOptions& chosen) {
        const std::filesystem::path part = path.string() + "." + std::to_string(parts++);
        std::vector<std::string> notes = import_table(in, part, chosen).notes;
        if (parts == 1) {
            outcome.notes = std::move(notes);
        }
        Reader reader(part);
        std::filesystem::remove(part);
        return reader;
    };
    analysis::JoinInput input{names};
    for (const std::string& name : names) {
        input.parts.push_back(import_part({.key = options.key,
                                           .histories = options.histories,
                                           .dataset = name,
                                           .memory_bytes = options.memory_bytes,
                                           .progress = options.progress}));
    }
    if (input.parts[0].schema().key() == nullptr) {
        input.lengths = import_part({.dataset = lengths_dataset});
    }
    outcome.counts = with_context(in.path.string(), [&] {
        return analysis::join(input, path,
                              {.compression = options.compression, .precision = options.precision},
                              options.memory_bytes);
    });
    return outcome;
}

Outcome import_input(const Input& in, const std::filesystem::path& path,
                     const ImportOptions& options) {
    std::vector<std::string> tables;
    if (in.format == Format::hdf5) {
        tables = hdf5_tables(in.path);
        std::erase_if(tables, [&options](const std::string& name) {
            return !options.dataset.empty() && name != options.dataset;
        });
    }
    return tables.size() > 1
               ? import_tables(in, path, tables, options)
               : import_table(in, path, options, tables.empty() ? default_table : tables[0]);
}

}  // namespace

Outcome import_file(const std::filesystem::path& in, const std::filesystem::path& out,
                    const ImportOptions& options) {
    try {
        const Input input{in};
        OutputFile file(
            out, options.force,
            input.files ? std::vector{input.files->data, input.files->header} : std::vector{in});
        Outcome outcome = import_input(input, file.path(), options);
        file.commit();
        return outcome;
    } catch (const ForeignFile& foreign) {
        raise(foreign.code(), foreign.advice(out, options));
    }
}

}  // namespace hlog::convert

#pragma once

/// Between logs and other formats. Link libhlog-convert. All of it streams in bounded memory.
///
/// HDF5 and MCPL are optional: a build without one raises `ErrorCode::unsupported` for its files.
/// Neither is thread-safe as usually built. Using MCPL replaces its error handler, which would end
/// the process, with one that raises `hlog::Error`.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <hlog/attributes.hpp>
#include <hlog/export.hpp>
#include <hlog/output_file.hpp>
#include <hlog/query.hpp>
#include <hlog/reader.hpp>
#include <hlog/schema.hpp>
#include <hlog/writer.hpp>

namespace hlog::convert {

struct ImportOptions {
    /// The integer field whose value is a row's history. Rows of one history may lie anywhere.
    /// Without a key from here or from the file, the log's grouping is unknown. One column of an
    /// array, as `value[0]`, may be of floats that are whole, and is copied to a key `history`.
    std::optional<std::string> key{};
    /// The number of finished histories, those without a row included. By default it is what
    /// the file states, or else the number of distinct IDs, or else unknown.
    std::optional<std::uint64_t> histories{};
    std::string dataset{};                            ///< As for `open_hdf5`.
    bool force = false;                               ///< Replaces an existing output.
    std::size_t memory_bytes = Query{}.memory_bytes;  ///< For gathering scattered rows.
    Progress progress{};
    /// Units by the name of their field, as {"E", "eV"} or {"r.x", "cm"}. They replace any that the
    /// file states, and convert no value. A name that is no field's is refused.
    std::map<std::string, std::string> units{};
    Compression compression = Compression::none;
    /// Rounds floats. The log never claims more bits than an HDF5 export says that it had.
    Precision precision{};
    /// The column of whole numbers that gives each row's batch, where IDs restart with each run.
    /// It replaces any batches that the file states. The rows of one batch may lie anywhere.
    std::optional<std::string> batch_field{};
};

/// What an HDF5 export is to be.
enum class ExportAs : std::uint8_t {
    tables,  ///< The log's own fields.
    /// A source file for OpenMC, of a log of particles. It takes a mapping as MCPL does. Particles
    /// that OpenMC does not transport are left out, with a note.
    openmc,
};

struct ExportOptions {
    Query query{};
    /// The fields to keep, or all if empty. A part of one, as `u[2]`, becomes a field of that name.
    std::vector<std::string> fields{};
    std::string dataset{};  ///< For HDF5; the table's name if empty.
    /// For MCPL, IAEA and OpenMC: where a particle's fields come from, if the log has neither the
    /// names of `Particle` nor OpenMC's. A source is a column ("r[0]"), a scaled column ("E*1e-6")
    /// or a number ("2112"). "position", "direction" and "polarisation" take a field of three
    /// columns. "pdgcode" also takes a name ("neutron"), a column of names, or a column with the
    /// meaning of its numbers ("kind:openmc", "kind:1=neutron:2=22").
    std::map<std::string, std::string> mapping{};
    bool force = false;  ///< Replaces an existing output.
    Progress progress{};
    ExportAs as = ExportAs::tables;
};

/// What `import_file` or `export_file` wrote.
struct Outcome {
    Counts counts{};                   ///< Without `blocks`.
    std::vector<std::string> notes{};  ///< What was assumed or not carried over, for the user.
};

/// Makes a log of a .npy, HDF5 or MCPL file, which its content tells apart, or of an EGSnrc file,
/// or of an IAEA or TOPAS pair by either of its files. The log appears under its name only when
/// complete. An HDF5 export of several tables gives a log of them all, unless `dataset` names one.
/// For CSV, Parquet, .npz and pandas' HDF5 layouts, the error says how Python converts them.
HLOG_API Outcome import_file(const std::filesystem::path& in, const std::filesystem::path& out,
                             const ImportOptions& options = {});

/// Writes records in the format that the end of `out` names: .npy, .h5, .hdf5, .mcpl, .mcpl.gz or
/// .IAEAphsp, in any case. The last gets an .IAEAheader beside it. A file appears under its name
/// only when complete. After a failed write, HDF5 1.10 crashes when the program exits, unless that
/// began with `H5dont_atexit()`.
///
/// Of several tables, HDF5 takes all and the others the first. `fields` and `where` are for that
/// one.
HLOG_API Outcome export_file(const Reader& log, const std::filesystem::path& out,
                             const ExportOptions& options = {});

// The rest is for programs that deal with the rows themselves, as hlog-replay does.

/// Consecutive rows of one batch.
struct Batch {
    std::uint64_t number = 0;
    std::uint64_t rows = 0;
    std::uint64_t histories = 0;  ///< Finished ones; 0 if not stated.
};

/// What a file of another format says about its rows.
struct Description {
    std::string name;  ///< Of the file, for messages.
    Schema schema;
    std::uint64_t rows = 0;
    Attributes attributes{};
    // An export states these, where its format has room.
    std::optional<std::string> key{};
    std::optional<std::uint64_t> histories{};
    bool histories_unknown = false;  ///< Not even the IDs tell how many there were.
    std::vector<Batch> batches{};    ///< Empty if all rows are in batch 0.
    /// What the file holds beyond all this, in sentences for the user.
    std::vector<std::string> notes{};
};

/// The rows of a file of another format, for one thread.
class HLOG_API Table {
public:
    virtual ~Table() = default;

    [[nodiscard]] const Description& description() const { return description_; }
    [[nodiscard]] const Schema& schema() const { return description_.schema; }
    [[nodiscard]] std::uint64_t rows() const { return description_.rows; }

    /// Fills `out` with the rows from `first` on, laid out as `schema()`. Refuses a part of a
    /// row, and rows past the end.
    void read(std::uint64_t first, std::span<std::byte> out);

protected:
    explicit Table(Description description) : description_(std::move(description)) {}

private:
    /// `count` is at least 1, and the rows exist.
    virtual void fetch(std::uint64_t first, std::size_t count, std::byte* out) = 0;

    Description description_;
};

/// Opens an array saved by NumPy. Each element of a structured array is a row, in C order. A plain
/// array's rows lie along its first axis, in one field named "value". A type that a log cannot
/// hold is refused by the field's name, and a cut-off file at once.
HLOG_API std::unique_ptr<Table> open_npy(const std::filesystem::path& path);

/// The same from a stream that can seek, such as a `std::istringstream`. Messages call it `name`.
HLOG_API std::unique_ptr<Table> open_npy(std::unique_ptr<std::istream> in, const std::string& name);

/// Opens a compound data set, a group with a data set for each column, a plain array (as `open_npy`
/// does), or all of OpenMC's track file. `dataset` may be empty if the file has just one of the
/// first kind that it has. The attributes are those of the file and of the data set or group.
HLOG_API std::unique_ptr<Table> open_hdf5(const std::filesystem::path& path,
                                          const std::string& dataset = {});

/// Opens a particle list. One packed with gzip is first unpacked into `TMPDIR`. Its header becomes
/// attributes whose names begin with "mcpl.". Its number of histories is the stat:sum value
/// `hlog_histories`, or else `openmc_np1` or `initial_ray_count`.
HLOG_API std::unique_ptr<Table> open_mcpl(const std::filesystem::path& path);

/// `table` with the top-level integer `field` as its key, widened to 64 bits.
HLOG_DEPRECATED("use import_file")
HLOG_API std::unique_ptr<Table> with_key(std::unique_ptr<Table> table, const std::string& field);

/// Whether the IDs never fall within a share of the rows, nor on the way into it.
HLOG_DEPRECATED("use import_file")
HLOG_API bool keys_ascend(Table& table, Share share = {});

/// Appends a share of the histories of a table whose keys ascend, and returns their number.
/// `log` was opened with the table's schema.
HLOG_DEPRECATED("use import_file")
HLOG_API std::uint64_t append_ascending(Table& table, RawWriter& log, Share share = {});

/// Makes histories of rows that come in any order, through scratch files in `TMPDIR`.
class HLOG_API HLOG_DEPRECATED("use import_file") Gatherer {
public:
    /// `schema` has a key. `memory_bytes` is as in `Query`.
    explicit Gatherer(const Schema& schema, std::size_t memory_bytes = Query{}.memory_bytes);
    Gatherer(const Gatherer&) = delete;
    Gatherer& operator=(const Gatherer&) = delete;
    ~Gatherer();

    void add(std::span<const std::byte> rows);

    /// Appends each history, with its rows in the order in which they came, and returns their
    /// number. `log` was opened with the same schema. Nothing may be added afterwards.
    /// `tick` is told the number of rows in each piece that has been dealt with.
    std::uint64_t append_to(RawWriter& log, const std::function<void(std::uint64_t)>& tick = {});

private:
    struct Scratch;
    std::unique_ptr<Scratch> scratch_;
};

}  // namespace hlog::convert

// OpenMC's track file has a data set for each history, named track_BATCH_GENERATION_PARTICLE. Its
// attribute "offsets" says where each track starts and ends, and "particles" of what type each is.

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "convert/hdf5_attributes.hpp"
#include "convert/hdf5_dataset.hpp"
#include "convert/hdf5_openmc.hpp"
#include "convert/hdf5_search.hpp"
#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert::h5 {

namespace {

/// Particles are numbered anew in each generation of a batch, so this many IDs lie between those.
constexpr std::uint64_t ids_per_generation = 1'000'000'000'000;

/// What comes before OpenMC's own fields in a row.
struct TrackPlace {
    std::uint64_t history;
    std::uint32_t generation;
    std::uint32_t track;
    std::uint32_t step;
    std::int32_t particle;
};

struct TrackedHistory {
    std::uint64_t batch;
    std::uint16_t generation;
    std::uint64_t number;
    std::uint64_t end_row = 0;  ///< Among those of the whole file.

    [[nodiscard]] std::string name() const {
        return message("track_", batch, "_", generation, "_", number);
    }
};

std::optional<TrackedHistory> parse_track_name(const std::string& name) {
    std::vector<std::string_view> parts = split(name, "_");
    parts.resize(4);
    const TrackedHistory history{parse_number<std::uint64_t>(parts[1]).value_or(0),
                                 parse_number<std::uint16_t>(parts[2]).value_or(0),
                                 parse_number<std::uint64_t>(parts[3]).value_or(0)};
    const bool fits = history.generation > 0 && history.number < ids_per_generation;
    return fits && history.name() == name ? std::optional(history) : std::nullopt;
}

Schema track_schema(const Schema& state) {
    std::vector<Field> fields{{.name = "history", .type = Type::uint64},
                              {.name = "generation", .type = Type::uint32},
                              {.name = "track", .type = Type::uint32},
                              {.name = "step", .type = Type::uint32},
                              {.name = "particle", .type = Type::int32}};
    for (Field field : state.fields()) {
        field.offset = Field::after_previous;
        field.unit = field.name == "E" ? "eV" : field.name == "time" ? "s" : "";
        for (Field& axis : field.fields) {
            axis.unit = field.name == "r" ? "cm" : "";
        }
        fields.push_back(std::move(field));
    }
    return Schema(std::move(fields));
}

std::vector<std::int64_t> read_integers(hid_t dataset, const char* name) {
    if (H5Aexists(dataset, name) <= 0) {
        raise(ErrorCode::not_a_log, "it lacks the attribute '", name, "'");
    }
    const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
    std::vector<std::int64_t> values(
        check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
    if (!values.empty()) {
        check(H5Aread(attribute, H5T_NATIVE_INT64, values.data()));
    }
    return values;
}

class TrackTable : public Table {
public:
    TrackTable(Description description, Handle root, Handle memory_type,
               std::vector<TrackedHistory> histories)
        : Table(std::move(description)),
          root_(std::move(root)),
          memory_type_(std::move(memory_type)),
          histories_(std::move(histories)) {
        // By default, each read would clear 1 MiB to convert in.
        check(H5Pset_buffer(transfer_, 16 << 10, nullptr, nullptr));
    }

private:
    void fetch(std::uint64_t first, std::size_t count, std::byte* out) override {
        const Quiet quiet;
        auto history = std::ranges::upper_bound(histories_, first, {}, &TrackedHistory::end_row);
        for (const std::uint64_t end = first + count; first < end; ++history) {
            const std::uint64_t start = history == histories_.begin() ? 0 : history[-1].end_row;
            const std::size_t rows = std::min(end, history->end_row) - first;
            if (rows != 0) {
                with_context(description().name + ": " + in_quotes(history->name()), [&] {
                    read_part(*history, history->end_row - start, first - start, rows, out);
                });
            }
            first += rows;
            out += rows * schema().record_bytes();
        }
    }

    /// Reads `count` of a history's `all` rows.
    void read_part(const TrackedHistory& history, std::uint64_t all, hsize_t first, hsize_t count,
                   std::byte* out) {
        const Handle dataset(H5Dopen2(root_, history.name().c_str(), H5P_DEFAULT));
        const std::vector<std::int64_t> offsets = read_integers(dataset, "offsets");
        const std::vector<std::int64_t> particles = read_integers(dataset, "particles");
        if (offsets.size() != particles.size() + 1 || offsets[0] != 0 ||
            !std::ranges::is_sorted(offsets) || std::cmp_not_equal(offsets.back(), all)) {
            raise(ErrorCode::not_a_log, "its offsets do not divide its ", all, " rows among its ",
                  particles.size(), " particles");
        }
        const std::size_t state_bytes = H5Tget_size(memory_type_);
        states_.resize(count * state_bytes);
        const Handle space(H5Dget_space(dataset));
        check(H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
        read_selection(dataset, memory_type_, Handle(H5Screate_simple(1, &count, nullptr)), space,
                       transfer_, states_.data());
        std::uint32_t track = 0;
        for (std::size_t at = 0; at < count; ++at) {
            while (std::cmp_less_equal(offsets[track + 1], first + at)) {
                ++track;
            }
            const TrackPlace place{(history.generation - 1U) * ids_per_generation + history.number,
                                   history.generation, track,
                                   static_cast<std::uint32_t>(first + at - offsets[track]),
                                   static_cast<std::int32_t>(particles[track])};
            std::memcpy(out, &place, sizeof place);
            out = std::copy_n(&states_[at * state_bytes], state_bytes, out + sizeof place);
        }
    }

    Handle root_;  // Keeps the file open.
    Handle memory_type_;
    Handle transfer_{H5Pcreate(H5P_DATASET_XFER)};
    std::vector<TrackedHistory> histories_;
    Bytes states_;
};

}  // namespace

std::unique_ptr<Table> open_tracks(hid_t file, const std::string& name) {
    if (with_context("cannot read the file's attributes",
                     [&] { return read_text_attribute(file, "filetype"); }) != "track") {
        return nullptr;
    }
    Handle root(H5Gopen2(file, "/", H5P_DEFAULT));
    std::vector<TrackedHistory> histories;
    std::vector<std::string> others;
    for (const std::string& member : members(root)) {
        if (const std::optional<TrackedHistory> history = parse_track_name(member)) {
            histories.push_back(*history);
        } else {
            others.push_back(member);
        }
    }
    if (histories.empty()) {
        return nullptr;
    }
    std::ranges::sort(histories, {}, [](const TrackedHistory& history) {
        return std::tuple(history.batch, history.generation, history.number);
    });
    const Handle stored_type(
        H5Dget_type(Handle(H5Dopen2(root, histories[0].name().c_str(), H5P_DEFAULT))));
    RowType type = read_row_type(stored_type);
    if (has_text_pointer(type.schema.fields())) {
        raise(ErrorCode::unsupported, "its tracks have text of variable length");
    }
    Description description{name, track_schema(type.schema)};
    std::vector<Batch> batches;
    for (TrackedHistory& history : histories) {
        const std::uint64_t rows = with_context(in_quotes(history.name()), [&] {
            const Handle dataset(H5Dopen2(root, history.name().c_str(), H5P_DEFAULT));
            const std::vector<std::uint64_t> shape = shape_of(dataset);
            if (shape.size() != 1 || H5Tequal(Handle(H5Dget_type(dataset)), stored_type) <= 0) {
                raise(ErrorCode::not_a_log, "it is no list of states like those of ",
                      in_quotes(histories[0].name()));
            }
            return shape[0];
        });
        history.end_row = description.rows += rows;
        if (batches.empty() || batches.back().number != history.batch) {
            batches.push_back({history.batch});
        }
        batches.back().rows += rows;
        ++batches.back().histories;
    }
    with_context("cannot read the file's attributes", [&] { read_attributes(file, description); });
    description.key = "history";
    description.histories = histories.size();
    description.batches = std::move(batches);
    if (!others.empty()) {
        description.notes.push_back(name + ": what is no track is left out: " + listed(others));
    }
    return std::make_unique<TrackTable>(std::move(description), std::move(root),
                                        std::move(type.memory), std::move(histories));
}

}  // namespace hlog::convert::h5

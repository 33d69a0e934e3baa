#pragma once

/// What the formats of medical physics share: records that can only be read in turn, with marks
/// where histories begin, and a header that says what to expect.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hlog/convert.hpp>
#include <hlog/particle.hpp>

#include "convert/phase_space/input.hpp"

namespace hlog::convert::phase_space {

/// One record, as its format decodes it.
struct Record {
    Particle particle{};  ///< Without `history`.
    /// How many histories have begun since the record before, empty ones included.
    std::uint64_t new_histories = 0;
    bool is_particle = true;  ///< False if it only stands for empty histories.
    Bytes extras{};           ///< The values of `Source::extras`, packed.

    template <class Number>
    void add_extra(Number value) {
        const auto* const bytes = reinterpret_cast<const std::byte*>(&value);
        extras.insert(extras.end(), bytes, bytes + sizeof value);
    }

    /// Completes the direction from two cosines and the sign of the third. Refuses cosines that
    /// are too large for rounding to explain.
    void set_direction(double ux, double uy, bool backwards);
};

/// A count that a header gives, under the name that it has there.
struct Claim {
    std::string name;
    std::uint64_t count = 0;
};

/// An open file. Its format's constructor fills in the members from the header.
class Source {
public:
    explicit Source(Input input) : data(std::move(input)) {}
    virtual ~Source() = default;

    /// Decodes the record at the offset of `data` into a fresh `record`. False at the end.
    virtual bool next(Record& record) = 0;

    Input data;                   ///< At its first record.
    std::vector<Field> extras{};  ///< The fields beyond the vocabulary.
    Attributes attributes{};
    std::vector<std::string> notes{};    ///< `next` may add to these.
    const char* record_name = "record";  ///< What a call of `next` reads, for messages.

    std::optional<Claim> histories{};
    std::optional<Claim> histories_with_particles{};
    std::optional<Claim> particles{};
    std::map<std::int32_t, Claim> particles_by_code{};

protected:
    /// Refuses binary data that is not the `particles` records of `record_bytes`, from its offset.
    void require_records(std::size_t record_bytes) const;
};

/// Reads all of `source` once, and refuses it if the data disagrees with the header. `histories`
/// is the count that the caller will use in place of the header's, if any. The caller names the
/// file in what this raises.
std::unique_ptr<Table> table_of(std::unique_ptr<Source> source, const std::string& name,
                                std::optional<std::uint64_t> histories);

}  // namespace hlog::convert::phase_space

#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <hlog/particle.hpp>
#include <hlog/reader.hpp>

namespace hlog_openmc {

/// (a * b + offset) / divisor, without overflow on the way.
inline std::uint64_t scaled(std::uint64_t a, std::uint64_t b, std::uint64_t offset,
                            std::uint64_t divisor) {
    __extension__ using Wide = unsigned __int128;
    return static_cast<std::uint64_t>((Wide{a} * b + offset) / divisor);
}

/// The selected records of a log, as particles by number. Each thread keeps one piece of the log,
/// of about 4 MiB, so it is fast if each asks for numbers that lie close together.
class PhaseSpace {
public:
    /// Refuses a table that is not in the vocabulary of <hlog/particle.hpp>.
    PhaseSpace(hlog::Reader table, const std::string& where, std::size_t parts,
               std::size_t threads);

    [[nodiscard]] std::uint64_t size() const { return starts_.back(); }

    /// The first number of each part, and then `size()`. Parts stand for equally many primaries, so
    /// they are independent samples. There is just one if the log's IDs do not number its
    /// primaries, or if a part would be empty.
    [[nodiscard]] const std::vector<std::uint64_t>& part_starts() const { return part_starts_; }

    /// Thread-safe. `number` is below `size()`. The result has no `history`.
    [[nodiscard]] hlog::Particle at(std::uint64_t number, std::size_t thread) const;

private:
    struct alignas(64) Piece {
        std::mutex mutex;  ///< Shared only by more threads than were announced.
        std::uint64_t first = 0;
        std::uint64_t end = 0;
        std::vector<std::byte> records;
    };

    void add_part(const std::optional<hlog::Range>& ids, const std::string& where);
    void load(Piece& piece, std::uint64_t number) const;

    hlog::Reader table_;
    hlog::Column pdgcode_;
    std::vector<std::pair<double hlog::Particle::*, hlog::Column>> reals_;
    std::vector<hlog::Query> queries_;      ///< For each piece of the log.
    std::vector<std::uint64_t> starts_{0};  ///< The first number of each, and the total.
    std::vector<std::uint64_t> part_starts_{0};
    mutable std::vector<Piece> pieces_;  ///< One for each thread.
};

}  // namespace hlog_openmc

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "read/query/filter/program.hpp"
#include "read/query/rows.hpp"

namespace hlog::read::filter {

/// What an expression gives a value for.
enum class Each : std::uint8_t {
    record,
    /// One more value comes after those of the histories: that of a history with no record.
    history,
};

/// Runs a program on records. Each step is one tight loop over a tile of records, which is small
/// enough to stay in the first-level cache for the next step.
class Evaluator {
public:
    /// `program` must outlive the evaluator. For `Each::history` its code must read no record.
    explicit Evaluator(const Program& program)
        : program_(program), lanes_(program.registers), reduced_(program.reductions.size()) {}

    /// For a program that gives truths. Returns the number of 1s.
    std::size_t evaluate(Rows& rows, Each each, std::vector<std::uint8_t>& truths);

    /// For one that gives reals.
    void evaluate(Rows& rows, Each each, std::vector<double>& reals);

private:
    static constexpr std::size_t tile = 256;

    template <class T>
    using Tile = std::array<T, tile>;
    template <class T>
    using List = std::vector<T>;

    /// Room for values of each kind.
    template <template <class> class Room>
    struct Values {
        Room<std::uint8_t> truths;
        Room<Integer> integers;
        Room<double> reals;
    };

    /// The records or histories that a step is to run on.
    struct Items {
        const Rows* rows;
        const std::byte* records;
        std::size_t stride;
        const std::uint32_t* owners;  ///< Null in a program without reductions.
        std::size_t count;
    };

    template <class Use>
    void with_numbers(Register held, Use use);

    template <class T>
    void evaluate_as(Rows& rows, Each each, const Tile<T>& answers, std::vector<T>& out);

    /// Calls `done(items)` whenever the answers for a tile are in their register.
    template <class Done>
    void run(const Code& code, Rows& rows, Each each, const Done& done);

    void reduce(std::size_t reduction, Rows& rows);
    void run(const Step& step, const Items& items);
    void compare_registers(const Step& step, std::size_t count);

    const Program& program_;
    std::vector<Values<Tile>> lanes_;
    std::vector<Values<List>> reduced_;  ///< For each reduction, the value of each history.
};

}  // namespace hlog::read::filter

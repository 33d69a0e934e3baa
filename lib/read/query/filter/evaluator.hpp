#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "read/query/filter/program.hpp"

namespace hlog::read::filter {

/// Runs a program on records. Each step is one tight loop over a tile of records, which is small
/// enough to stay in the first-level cache for the next step.
class Evaluator {
public:
    /// `program` must outlive the evaluator.
    explicit Evaluator(const Program& program) : program_(program), lanes_(program.registers) {}

    /// See `Expression::evaluate`.
    std::size_t evaluate(std::span<const std::byte> records, std::vector<std::uint8_t>& keep);

private:
    static constexpr std::size_t tile = 256;

    struct RegisterValues {
        std::array<std::uint8_t, tile> truths;
        std::array<Integer, tile> integers;
        std::array<double, tile> reals;
    };

    template <class Use>
    void with_numbers(Register held, Use use);

    void run(const Step& step, const std::byte* records, std::size_t count);
    void compare_registers(const Step& step, std::size_t count);

    const Program& program_;
    std::vector<RegisterValues> lanes_;
};

}  // namespace hlog::read::filter

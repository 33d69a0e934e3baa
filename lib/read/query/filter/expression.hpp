#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "read/query/filter/evaluator.hpp"

namespace hlog::read {

/// A compiled filter, axis or weight, for one thread.
class Expression {
public:
    /// A filter, which gives truths. A mistake raises an error that gives its position in `text`.
    Expression(std::string_view text, const filter::Names& names);

    /// One that gives numbers. Errors call it `role`.
    Expression(std::string_view text, const filter::Names& names, std::string_view role);

    /// False only if the filter holds for no record of such blocks.
    [[nodiscard]] bool may_match(const filter::Known& known) const {
        return filter::may_match(*program_, known);
    }

    /// Whether it has a field outside any function of a whole history.
    [[nodiscard]] bool reads_records() const { return program_->code.reads_records; }
    [[nodiscard]] bool reads_histories() const { return !program_->reductions.empty(); }
    [[nodiscard]] bool reads_rank() const { return program_->reads_rank; }
    [[nodiscard]] bool is_whole() const { return program_->whole; }

    /// Calls `visit` with each part of a record that `evaluate` reads, and at least once for each
    /// table that it goes over.
    void for_each_column(const std::function<void(std::size_t table, std::size_t offset,
                                                  std::size_t bytes)>& visit) const;

    /// Sets `keep` to a 0 or 1 for each record or history, and returns the number of 1s.
    std::size_t evaluate(Rows& rows, std::vector<std::uint8_t>& keep,
                         filter::Each each = filter::Each::record) {
        return evaluator_.evaluate(rows, each, keep);
    }

    void evaluate(Rows& rows, std::vector<double>& values, filter::Each each) {
        evaluator_.evaluate(rows, each, values);
    }

private:
    std::unique_ptr<const filter::Program> program_;
    filter::Evaluator evaluator_{*program_};
};

}  // namespace hlog::read

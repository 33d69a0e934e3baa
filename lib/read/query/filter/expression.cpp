#include "read/query/filter/expression.hpp"

#include <algorithm>

#include "read/query/filter/evaluator.hpp"
#include "read/query/filter/program.hpp"

namespace hlog::read {

struct Expression::Program {
    Program(std::string_view text, const Schema& schema) : code(filter::compile(text, schema)) {}

    filter::Program code;
    filter::Evaluator evaluator{code};
};

Expression::Expression(std::string_view text, const Schema& schema)
    : program_(std::make_unique<Program>(text, schema)) {}

Expression::~Expression() = default;

bool Expression::may_match(std::span<const Bounds> bounds) const {
    return filter::may_match(program_->code, bounds);
}

void Expression::mark_columns(std::span<std::uint8_t> bytes) const {
    const auto mark = [bytes](const filter::ColumnPlace& place) {
        std::ranges::fill(bytes.subspan(place.offset, place.bytes), 1);
    };
    for (const filter::Step& step : program_->code.steps) {
        mark(step.place);
        for (const filter::Text& text : step.texts) {
            mark(text.place.value_or(filter::ColumnPlace{}));
        }
    }
}

std::size_t Expression::evaluate(std::span<const std::byte> records,
                                 std::vector<std::uint8_t>& keep) {
    return program_->evaluator.evaluate(records, keep);
}

}  // namespace hlog::read

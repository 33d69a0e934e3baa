#include "read/query/filter/expression.hpp"

namespace hlog::read {

Expression::Expression(std::string_view text, const filter::Names& names)
    : program_(std::make_unique<filter::Program>(
          filter::compile(text, names, filter::ValueKind::truth, "the filter"))) {}

Expression::Expression(std::string_view text, const filter::Names& names, std::string_view role)
    : program_(std::make_unique<filter::Program>(
          filter::compile(text, names, filter::ValueKind::real, role))) {}

void Expression::for_each_column(
    const std::function<void(std::size_t, std::size_t, std::size_t)>& visit) const {
    const auto visit_code = [&visit](const filter::Code& code) {
        for (const filter::Step& step : code.steps) {
            visit(code.table, step.place.offset, step.place.bytes);
            for (const filter::Text& text : step.texts) {
                if (text.place) {
                    visit(code.table, text.place->offset, text.place->bytes);
                }
            }
        }
    };
    visit_code(program_->code);
    for (const filter::Reduction& reduction : program_->reductions) {
        visit_code(reduction.argument);
    }
}

}  // namespace hlog::read

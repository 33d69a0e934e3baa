#include "hlogdump/tallies.hpp"

#include "common/text.hpp"

namespace hlog::dump {

std::string error_text(std::optional<double> error) {
    return error ? fmt::format("{:.3g}", *error) : "-";
}

std::vector<std::string> caveats(const Reader& reader, const Sample& sample, ErrorsOver errors) {
    std::vector<std::string> notes;
    if (!sample.histories) {
        notes.emplace_back("No standard errors: the number of histories is unknown.");
    } else if (errors == ErrorsOver::batches) {
        notes.emplace_back(sample.weight.standard_error
                               ? "Standard errors are from the spread of the batches."
                               : "No standard errors: they need two batches or more.");
    } else if (!reader.grouping_known()) {
        notes.emplace_back("No standard errors: the records are not grouped by history.");
    } else if (*sample.histories < 2) {
        notes.emplace_back("No standard errors: they need two histories or more.");
    }
    if (sample.batch_with_repeats) {
        notes.push_back(fmt::format("History IDs repeat in batch {}: these results may be wrong.",
                                    *sample.batch_with_repeats));
    }
    return notes;
}

std::string left_out_for_weight(const std::string& counted) {
    return "Left out: " + counted + " whose weight is NaN or infinite.";
}

void warn_of_repeats(const Reader& reader, const Sample& sample) {
    if (sample.batch_with_repeats) {
        tool::notice(fmt::format(
            "warning: {} repeats history IDs in batch {}. Each repeat counts as a history of its "
            "own, so means per history and standard errors may be wrong; --verify lists them",
            reader.path(), *sample.batch_with_repeats));
    }
}

void print_notes(const std::vector<std::string>& notes, tool::Output& out) {
    for (const std::string& note : notes) {
        out.print("{}\n", note);
    }
}

}  // namespace hlog::dump

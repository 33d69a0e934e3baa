#include "hlogdump/binned.hpp"

#include <algorithm>
#include <cmath>

#include "common/text.hpp"
#include "hlogdump/labels.hpp"
#include "hlogdump/table.hpp"
#include "hlogdump/tallies.hpp"

namespace hlog::dump {

namespace {

// As the library bins the integers of one log.
constexpr double most_single_integers = 50;
constexpr double default_bins = 20;

bool is_default(const Binning& binning) {
    return !binning.bins && !binning.limits && !binning.logarithmic && binning.edges.empty();
}

bool at_halves(const std::vector<double>& edges) {
    return std::ranges::all_of(edges, [](double edge) { return edge - std::floor(edge) == 0.5; });
}

BinnedTally tally_in(const Reader& reader, const Request& request,
                     const std::vector<Binning>& bins) {
    std::vector<Axis> axes(bins.size());
    for (std::size_t at = 0; at < axes.size(); ++at) {
        axes[at] = {Quantity(reader, request.axes[at].expression).expression, bins[at]};
    }
    return tally(reader, axes,
                 {.weight = request.weight ? Quantity(reader, *request.weight).expression : "",
                  .query = request.selection.query,
                  .errors = request.errors,
                  .threads = request.threads});
}

/// `binning`, with limits that span what the library picks for axis `at` of each log.
Binning spanning(const std::vector<Reader>& readers, const Request& request, std::size_t at,
                 Binning binning) {
    Binning::Limits span{INFINITY, -INFINITY};
    bool integers = is_default(binning);
    for (const Reader& reader : readers) {
        // The other axes stay, since they help to decide whether it counts histories.
        std::vector<Binning> bins(request.axes.size(), {.edges = {-INFINITY, INFINITY}});
        bins[at] = binning;
        const BinnedTally own = tally_in(reader, request, bins);
        if (const std::vector<double>& edges = own.axes()[at].binning.edges; !edges.empty()) {
            span = {std::min(span.low, edges.front()), std::max(span.high, edges.back())};
            integers = integers && at_halves(edges);
        }
    }
    if (span.low < span.high) {
        if (integers) {
            const double values = span.high - span.low;
            const double width =
                values <= most_single_integers ? 1 : std::ceil(values / default_bins);
            const double bins = std::ceil(values / width);
            binning.bins = static_cast<std::size_t>(bins);
            span.high = span.low + bins * width;
        }
        binning.limits = span;
    }
    return binning;
}

Binning integer_bins(const std::vector<Reader>& readers, const Request& request, std::size_t at,
                     Binning::Limits ends) {
    auto [first, last] = ends;
    if (std::isinf(first) || std::isinf(last)) {
        const auto found = spanning(readers, request, at, {.bins = 1}).limits;
        if (!found) {
            return {};
        }
        // Halves round inwards, since a lone value gets limits half a unit away.
        first = std::isinf(first) ? std::min(std::floor(found->low + 0.5), last) : first;
        last = std::isinf(last) ? std::max(std::ceil(found->high - 0.5), first) : last;
    }
    if (last - first >= Binning::most_bins || std::max(-first, last) >= 0x1p51) {
        tool::refuse(fmt::format("--integers takes at most {} values, below 2^51, not {}..{}",
                                 Binning::most_bins, first, last));
    }
    return Binning::integers(static_cast<std::int64_t>(first), static_cast<std::int64_t>(last));
}

Binning shared_binning(const std::vector<Reader>& readers, const Request& request, std::size_t at) {
    const AxisRequest& axis = request.axes[at];
    if (axis.integers) {
        return integer_bins(readers, request, at, *axis.integers);
    }
    if (!axis.binning.edges.empty()) {
        return {.edges = axis.binning.edges};
    }
    return readers.size() == 1 || axis.binning.limits
               ? axis.binning
               : spanning(readers, request, at, axis.binning);
}

/// Whether half of the bins would lie in the first hundredth of a linear axis, as groups do.
bool crowds_at_zero(const std::vector<double>& edges) {
    const auto end = std::ranges::find(edges, INFINITY);
    return edges.size() > 3 && edges[0] >= 0 && edges[(edges.size() - 1) / 2] < *(end - 1) / 100;
}

void name_integers(Binned& result, std::size_t at, const AxisRequest& asked) {
    BinnedAxis& axis = result.axes[at];
    const Field* const field = axis.quantity.column ? axis.quantity.column->field : nullptr;
    const bool whole = field != nullptr && !is_float(field->type);
    if (!(asked.integers || (is_default(asked.binning) && (whole || field == nullptr))) ||
        axis.edges.empty() || !at_halves(axis.edges) || axis.edges[1] - axis.edges[0] != 1) {
        return;
    }
    std::vector<bool> shown(axis.bins(), asked.integers.has_value());
    for (std::size_t index = 0; index < result.tally.size(); ++index) {
        if (result.tally.bin(index).records > 0) {
            shown[result.place(index, at)] = true;
        }
    }
    tool::Namer namer;
    for (std::size_t bin = 0; bin < axis.bins(); ++bin) {
        const auto number = static_cast<std::int64_t>(std::ceil(axis.edges[bin]));
        Cell name = number;
        if (whole && is_signed(field->type)) {
            name = namer(*field, number);
        } else if (whole && number >= 0 && (number < 2 || field->type != Type::boolean)) {
            name = namer(*field, static_cast<std::uint64_t>(number));
        }
        axis.names.push_back(shown[bin] ? display(name) : "");
    }
}

Binned tally_one(const Reader& reader, const Request& request, const std::vector<Binning>& bins) {
    Binned result{reader, tally_in(reader, request, bins), {}, std::nullopt};
    if (request.weight) {
        result.weight.emplace(reader, *request.weight);
    }
    for (std::size_t at = 0; at < bins.size(); ++at) {
        const auto& [expression, binning, integers, scaling] = request.axes[at];
        result.axes.push_back(
            {Quantity(reader, expression), scaling, result.tally.axes()[at].binning.edges});
        BinnedAxis& axis = result.axes.back();
        axis.logarithmic = binning.logarithmic || crowds_at_zero(binning.edges);
        if (axis.scaling == Scaling::lethargy && !axis.edges.empty() && axis.edges[0] < 0) {
            tool::refuse(fmt::format("--scale lethargy takes no edge below 0, but one is {}",
                                     axis.edges[0]));
        }
    }
    for (std::size_t at = 0; at < bins.size(); ++at) {
        name_integers(result, at, request.axes[at]);
    }
    return result;
}

void check_same_units(const std::vector<Reader>& readers, const std::string& expression) {
    std::string unit;
    for (const Reader& reader : readers) {
        const std::string own = Quantity(reader, expression).unit;
        if (!unit.empty() && !own.empty() && own != unit) {
            tool::refuse(fmt::format("{} has '{}' in {}, but an earlier log has it in {}",
                                     reader.path(), expression, own, unit));
        }
        unit = own.empty() ? unit : own;
    }
}

}  // namespace

std::size_t Binned::place(std::size_t index, std::size_t axis) const {
    for (std::size_t later = axis + 1; later < axes.size(); ++later) {
        index /= axes[later].bins();
    }
    return index % axes[axis].bins();
}

bool Binned::scaled() const {
    return std::ranges::any_of(axes, [](auto& axis) { return axis.scaling != Scaling::none; });
}

std::optional<double> Binned::divisor(std::size_t index) const {
    double product = 1;
    for (std::size_t at = 0; at < axes.size(); ++at) {
        if (axes[at].scaling != Scaling::none) {
            const double low = axes[at].edges[place(index, at)];
            const double high = axes[at].edges[place(index, at) + 1];
            product *= axes[at].scaling == Scaling::width ? high - low : std::log(high / low);
        }
    }
    return std::isnormal(product) ? std::optional(product) : std::nullopt;
}

Estimate Binned::estimate(std::size_t index) const {
    const Tally bin = tally.bin(index);
    const std::optional<double> by = divisor(index);
    if (!by) {
        return {};
    }
    return {bin.per_history.value_or(bin.sum) / *by,
            bin.standard_error ? std::optional(*bin.standard_error / *by) : std::nullopt,
            bin.records == 0};
}

std::string Binned::counted(std::uint64_t count) const {
    return tally.counts_histories() ? tool::counted(count, "history", "histories")
                                    : tool::counted(count, "record");
}

std::string Binned::value_label() const {
    const bool per_history = tally.sample().weight.per_history.has_value();
    std::string label = weight ? weight->label() : "records";
    label += per_history ? " per history" : "";
    if (!weight && tally.counts_histories()) {
        label = per_history ? "fraction of histories" : "histories";
    }
    for (const BinnedAxis& axis : axes) {
        const Quantity& quantity = axis.quantity;
        if (axis.scaling == Scaling::lethargy) {
            label += " per unit lethargy";
        } else if (axis.scaling == Scaling::width) {
            label +=
                " per " + tool::terminal_safe(quantity.unit.empty() ? "unit of " + quantity.text
                                                                    : quantity.unit);
        }
    }
    return scaled() || axes.empty() ? label : label + " in each bin";
}

std::string Binned::counts() const {
    const Sample sample = tally.sample();
    if (!tally.counts_histories()) {
        return describe_counts(sample.records, sample.histories);
    }
    if (!sample.histories) {
        return counted(sample.records) + " of an unknown number, each counted once";
    }
    return (sample.records == *sample.histories ? "" : tool::with_commas(sample.records) + " of ") +
           tool::counted(*sample.histories, "finished history", "finished histories") +
           ", each counted once";
}

std::vector<std::string> Binned::outside() const {
    std::vector<std::string> lines;
    if (const Sample sample = tally.sample(); sample.weight.records < sample.records) {
        lines.push_back(
            left_out_for_weight(counted(sample.records - sample.weight.records)) +
            (tally.counts_histories() ? " The first, last, min or max of no record is NaN." : ""));
    }
    for (std::size_t at = 0; at < axes.size(); ++at) {
        const std::uint64_t below = tally.below(at).records;
        const std::uint64_t above = tally.above(at).records;
        const std::uint64_t nans = tally.nans(at).records;
        if (below + above + nans > 0) {
            lines.push_back(fmt::format(
                "Outside the bins{}: {} below, {} above, {}.",
                axes.size() == 1 ? "" : " of " + tool::terminal_safe(axes[at].quantity.text),
                counted(below), tool::with_commas(above), tool::counted(nans, "NaN")));
        }
    }
    if (const Tally rest = tally.outside(); rest.records > 0 && (weight || lines.size() > 1)) {
        lines.push_back(fmt::format("In no bin: {}, with {}{}.", counted(rest.records),
                                    display(rest.per_history.value_or(rest.sum)),
                                    rest.per_history ? " per history" : " in all"));
    }
    return lines;
}

std::vector<std::string> Binned::notes() const {
    const Sample sample = tally.sample();
    std::vector<std::string> lines = caveats(reader, sample, tally.errors());
    for (std::string& line : outside()) {
        lines.push_back(std::move(line));
    }
    std::uint64_t unscaled = 0;
    for (std::size_t index = 0; scaled() && index < tally.size(); ++index) {
        unscaled += divisor(index) ? 0 : tally.bin(index).records;
    }
    if (unscaled > 0) {
        lines.push_back("Not shown: " + counted(unscaled) +
                        " in bins whose width or lethargy is infinite or 0.");
    }
    return lines;
}

std::vector<Binned> tally_logs(const std::vector<Reader>& readers, const Request& request) {
    if (request.weight) {
        check_same_units(readers, *request.weight);
    }
    std::vector<Binning> bins;
    for (const AxisRequest& axis : request.axes) {
        check_same_units(readers, axis.expression);
        bins.push_back(shared_binning(readers, request, bins.size()));
    }
    std::vector<Binned> results;
    for (const Reader& reader : readers) {
        results.push_back(tally_one(reader, request, bins));
        warn_of_repeats(reader, results.back().tally.sample());
    }
    return results;
}

}  // namespace hlog::dump

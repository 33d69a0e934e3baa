#include "analysis/tally/job.hpp"

#include <unistd.h>

#include <algorithm>
#include <new>
#include <utility>

#include <hlog/limits.hpp>

#include "analysis/tally/accumulator.hpp"
#include "model/message.hpp"
#include "read/query/counts.hpp"
#include "read/query/pass.hpp"
#include "read/query/records_to_read.hpp"

namespace hlog {
namespace analysis {
namespace {

using read::Expression;
using read::filter::Each;

constexpr double most_slots = 0x1p31;

std::string role_of(const Axis& axis) {
    constexpr std::size_t longest = 80;
    return axis.expression.size() > longest ? "an axis" : "the axis '" + axis.expression + "'";
}

double half_of_memory() {
    return static_cast<double>(::sysconf(_SC_PHYS_PAGES)) *
           static_cast<double>(::sysconf(_SC_PAGESIZE)) / 2;
}

std::string mebibytes(double bytes) {
    return bytes < 0x1p80 ? message(static_cast<std::uint64_t>(std::ceil(bytes / 0x1p20)), " MiB")
                          : "more than any machine has";
}

void add_units(const Field& field, const std::string& name, Units& units) {
    if (!field.unit.empty()) {
        units[name] = field.unit;
    }
    for (const Field& member : field.fields) {
        add_units(member, name + '.' + member.name, units);
    }
}

}  // namespace

TallyJob::TallyJob(const Reader& reader, std::vector<Axis> axes, TallyOptions options,
                   std::size_t sharers)
    : reader_(reader),
      source_(read::TableSource::of(reader).pinned()),
      axes_(std::move(axes)),
      options_(std::move(options)) {
    options_.query.find_repeats = true;
    with_context(reader_.path(), [&] {
        if (axes_.size() > limits::axes) {
            raise(ErrorCode::limit, "a tally takes up to ", limits::axes, " axes, not ",
                  axes_.size());
        }
        for (const Axis& axis : axes_) {
            with_context(role_of(axis), [&] { check(axis.binning); });
        }
        choose_items(compile());
        choose_threads(sharers);
    });
}

std::vector<Expression> TallyJob::compile() const {
    std::vector<Expression> expressions;
    expressions.reserve(axes_.size() + 1);
    for (const Axis& axis : axes_) {
        expressions.emplace_back(axis.expression, read::names_of(source_), role_of(axis));
    }
    if (!options_.weight.empty()) {
        expressions.emplace_back(options_.weight, read::names_of(source_), "the weight");
    }
    return expressions;
}

void TallyJob::choose_items(const std::vector<Expression>& expressions) {
    const auto any = [&](auto does) { return std::ranges::any_of(expressions, does); };
    const Query& query = options_.query;
    if ((query.skip != 0 || query.limit) &&
        (any(&Expression::reads_histories) || any(&Expression::reads_rank))) {
        raise(ErrorCode::invalid_argument,
              "with skip or limit, the axes and the weight can use neither rank() nor a function "
              "of a whole history");
    }
    if (!any(&Expression::reads_histories) || any(&Expression::reads_records)) {
        return;
    }
    each_ = Each::history;
    if (!query.where.empty() && Expression(query.where, read::names_of(source_)).reads_records()) {
        raise(
            ErrorCode::invalid_argument,
            "this tally counts whole histories, but its filter is of single records; to select "
            "histories write any(cell == 2), and to sum some records write sum(dE * (cell == 2))");
    }
}

void TallyJob::choose_threads(std::size_t sharers) {
    const Query& query = options_.query;
    const Query ranges{.batch = query.batch, .rank = query.rank, .share = query.share};
    const Counts counts = read::count_selected(source_, ranges);
    const auto items = static_cast<double>(
        each_ == Each::record ? counts.records : counts.histories.value_or(counts.records));
    double bins = 1;
    double edges = 0;
    for (const Axis& axis : axes_) {
        bins *= static_cast<double>(most_bins(axis.binning));
        edges += static_cast<double>(most_bins(axis.binning));
    }
    double shared = bins * sizeof(Moments) + edges * sizeof(double);
    double for_a_thread = bins * Accumulator::slot_bytes;
    if (options_.errors == ErrorsOver::batches) {
        // A list may double before it is combined, in a vector of twice its size.
        const auto batches = static_cast<double>(read::histories_by_batch(source_, ranges).size());
        const double bytes = std::min(bins * batches, items) * sizeof(BatchSum);
        shared += 2 * bytes;
        for_a_thread += 4 * bytes;
    }
    const double allowed = options_.memory_limit == 0
                               ? half_of_memory() / static_cast<double>(sharers)
                               : static_cast<double>(options_.memory_limit);
    threads_ = read::threads_for_pass(source_, query, options_.threads);
    if (options_.threads == 0) {  // A thread must have more to add than to set up.
        const double most = std::min(items / bins, (allowed - shared) / for_a_thread);
        threads_ = static_cast<std::size_t>(std::clamp(most, 1.0, static_cast<double>(threads_)));
    }
    const double needed = shared + static_cast<double>(threads_) * for_a_thread;
    if (needed > allowed) {
        raise(ErrorCode::limit, "this tally would take ", mebibytes(needed),
              " of memory, and may have ", mebibytes(allowed), "; use fewer bins",
              threads_ > 1 ? " or threads" : "");
    }
    if (bins >= most_slots) {
        raise(ErrorCode::limit, "a tally must have fewer than 2^31 bins");
    }
}

Units TallyJob::units() const {
    std::vector<Expression> expressions = compile();
    if (!options_.query.where.empty()) {
        expressions.emplace_back(options_.query.where, read::names_of(source_));
    }
    Units units;
    for (const Expression& expression : expressions) {
        expression.for_each_column([&](std::size_t index, std::size_t offset, std::size_t bytes) {
            const TableSchema& table = source_->log.header.tables[index];
            const std::vector<Field>& fields = table.schema.fields();
            const auto after = std::ranges::upper_bound(fields, offset, {}, &Field::offset);
            if (bytes != 0 && after != fields.begin()) {
                const std::string prefix = index == source_.table ? "" : table.name + '.';
                add_units(after[-1], prefix + after[-1].name, units);
            }
        });
    }
    return units;
}

std::uint64_t TallyJob::blocks_seen() const {
    std::uint64_t blocks = 0;
    const auto catalog = source_.catalog();
    for (const read::Run& run : catalog->runs) {
        for (const format::Entry& entry : run.top) {
            blocks += entry.summary.blocks;
        }
    }
    return blocks;
}

bool TallyJob::needs_limits() const {
    return std::ranges::any_of(axes_, analysis::needs_limits, &Axis::binning);
}

std::vector<Binning::Limits> TallyJob::find_limits() const {
    std::vector<Binning::Limits> all(axes_.size(), no_limits);
    if (!needs_limits()) {
        return all;
    }
    std::vector parts(threads_, all);
    const auto work = [&](std::size_t thread, read::Pass& pass) {
        std::vector<Expression> expressions = compile();
        std::vector<double> values;
        pass.want(std::span(expressions).first(axes_.size()));
        while (pass.next()) {
            for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
                if (analysis::needs_limits(axes_[axis].binning)) {
                    pass.evaluate(expressions[axis], values);
                    widen(parts[thread][axis], values, axes_[axis].binning.logarithmic);
                }
            }
        }
    };
    Query query = options_.query;
    query.find_repeats = false;
    with_context(reader_.path(), [&] { read::run_passes(source_, query, each_, threads_, work); });
    for (const auto& part : parts) {
        for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
            widen(all[axis], std::array{part[axis].low, part[axis].high}, false);
        }
    }
    return all;
}

BinnedTally TallyJob::run(const std::vector<Binning::Limits>& limits) const {
    const Query& query = options_.query;
    const auto sums = std::make_shared<TallySums>(
        TallySums{.weight = options_.weight,
                  .where = query.where,
                  .table = source_->log.header.tables[source_.table].name,
                  .units = units(),
                  .errors = options_.errors,
                  .counts_histories = each_ == Each::history,
                  .grouping_known = reader_.grouping_known()});
    std::vector<Binner> binners;
    std::vector<Accumulator> parts;
    try {
        const std::vector<Expression> expressions = compile();
        sums->axes = axes_;
        for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
            const Binning& asked = axes_[axis].binning;
            Binning& made = sums->axes[axis].binning;
            made = {.logarithmic = asked.logarithmic,
                    .edges = choose_edges(asked, limits[axis], expressions[axis].is_whole())};
            binners.push_back(make_binner(asked, made.edges));
        }
        sums->slots.resize(Slots(sums->axes).count);
        while (parts.size() < threads_) {
            parts.emplace_back(*sums);
        }
    } catch (const std::bad_alloc&) {
        raise(ErrorCode::limit, reader_.path(),
              ": this process has not the memory for this tally; use fewer bins");
    }

    const auto work = [&](std::size_t thread, read::Pass& pass) {
        std::vector<Expression> expressions = compile();
        std::vector<double> values;
        Items items;
        pass.want(expressions);
        while (pass.next()) {
            for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
                pass.evaluate(expressions[axis], values);
                items.places[axis].resize(values.size());
                binners[axis](values, items.places[axis]);
            }
            if (options_.weight.empty()) {
                items.weights.resize(pass.size(), 1);
            } else {
                pass.evaluate(expressions.back(), items.weights);
            }
            items.batch = pass.batch();
            items.copies = pass.copies();
            items.owners = pass.owners();
            parts[thread].add(items);
        }
    };
    with_context(reader_.path(), [&] {
        sums->batch_with_repeats = read::run_passes(source_, query, each_, threads_, work);
        if (options_.errors == ErrorsOver::batches) {
            sums->histories_by_batch = read::histories_by_batch(source_, query);
            std::erase_if(sums->histories_by_batch,
                          [](const auto& batch) { return batch.second == 0; });
        }
    });
    for (Accumulator& part : parts) {
        part.add_to(*sums);
    }
    // Only now are the lost blocks known.
    sums->histories = read::finished_histories(source_, query);
    return BinnedTally(sums);
}

}  // namespace analysis

BinnedTally tally(const Reader& reader, std::vector<Axis> axes, const TallyOptions& options) {
    const analysis::TallyJob job(reader, std::move(axes), options);
    const Task task((job.needs_limits() ? 2 : 1) * read::records_to_read(reader, options.query),
                    Task::Units::records_loaded);
    return job.run(job.find_limits());
}

}  // namespace hlog

#include <hlog/merge.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "analysis/copy.hpp"
#include "analysis/id_ledger.hpp"
#include "analysis/input_files.hpp"
#include "analysis/lineage.hpp"
#include "analysis/overlap.hpp"
#include "analysis/provenance.hpp"
#include "analysis/renumbering.hpp"
#include "analysis/stat_sums.hpp"
#include "model/message.hpp"
#include "model/precision.hpp"
#include "model/tables.hpp"

namespace hlog {
namespace {

namespace fs = std::filesystem;
using analysis::IdExtent;
using analysis::Meter;
using analysis::Sink;

/// The first few of `names`, in quotes.
std::string listed(const std::vector<std::string>& names) {
    constexpr std::size_t most = 20;
    std::string list;
    for (std::size_t at = 0; at < std::min(most, names.size()); ++at) {
        list += message(at == 0 ? "'" : ", '", names[at], "'");
    }
    return names.size() > most ? message(list, " and ", names.size() - most, " more") : list;
}

/// One merge. It gathers the inputs, batch by batch, into one log. To order them it then sorts that
/// log, so that one memory budget serves any number of inputs.
class Merge {
public:
    Merge(std::span<const Reader> inputs, fs::path output, const MergeOptions& options)
        : inputs_(inputs),
          output_(std::move(output)),
          options_(options),
          schema_(inputs.front().schema()),
          tables_(inputs.front().tables()),
          format_{.attributes = analysis::common_attributes(inputs)} {
        for (std::size_t input = 0; input < inputs.size(); ++input) {
            ids_by_input_.push_back(survey(input));
            lineages_.push_back(analysis::lineage_of(inputs[input]));
        }
        format_.compression = options.compression.value_or(format_.compression);
        format_.precision = options.precision;
        format_.source_precision = precision_of(tables_, kept_bits_);
        check_overlap();
        const bool keyed = schema_.key() != nullptr;
        if (keyed && options.renumber) {
            renumbering_.emplace(schema_, ids_by_input_);
        } else {
            refuse_equal_first_ids();
        }
        if (!options.allow_same_seed) {
            analysis::refuse_repeated_seeds(inputs,
                                            (keyed && !renumbering_) || options.allow_overlap);
        }
    }

    void write() {
        if (const auto repeat = attempt()) {
            if (!renumbering_) {
                refuse(*repeat);
            }
            fs::remove(output_);
            fs::remove(scratch("ids"));
            renumbering_.emplace(schema_);
            attempt();
        }
    }

    /// Adds what the user should know of the output. Call it after `write`.
    void report(Rewritten& result) const {
        result.notes = notes_;
        if (std::ranges::any_of(inputs_, [this](const Reader& input) {
                return analysis::precision_of_all_tables(input) != format_.source_precision;
            })) {
            result.notes.push_back("the inputs differ in precision, so the output claims only " +
                                   to_string(format_.source_precision));
        }
        result.notes.insert(result.notes.end(), attribute_notes_.begin(), attribute_notes_.end());
        result.differing_attributes = analysis::differing_attributes(inputs_, format_.attributes);
        if (!result.differing_attributes.empty()) {
            result.notes.push_back(
                message("the inputs differ in the attributes ", listed(result.differing_attributes),
                        "; the output has each input's as hlog.source.I.attribute.NAME"));
        }
        const auto counted = [](const Reader& input) {
            return input.count().histories.has_value();
        };
        if (!format_.histories_known && std::ranges::any_of(inputs_, counted)) {
            result.notes.push_back(message("the number of histories is unknown, because that of ",
                                           std::ranges::find_if_not(inputs_, counted)->path(),
                                           " is"));
        }
    }

private:
    /// Takes in what the header and the index of an input say, and returns its IDs.
    IdExtent survey(std::size_t input) {
        const Reader& reader = inputs_[input];
        if (const auto difference = tables_difference(tables_, reader.tables())) {
            raise(ErrorCode::mismatch, "the schemas of ", inputs_.front().path(), " and ",
                  reader.path(), " differ: ", *difference);
        }
        format_.histories_known = format_.histories_known && reader.count().histories;
        format_.grouping_known = format_.grouping_known && reader.grouping_known();
        format_.compression = std::max(format_.compression, reader.compression());
        kept_bits_ =
            coarser(kept_bits_, kept_bits(tables_, analysis::precision_of_all_tables(reader)));
        IdExtent all;
        reader.blocks([&](const BlockInfo& block) {
            records_ += block.records;
            parts_[{block.batch, input}].widen({block.ids, block.histories});
            all.widen({block.ids, block.histories});
        });
        return all;
    }

    void check_overlap() {
        if (const auto pair = analysis::find_overlap(inputs_, lineages_)) {
            const std::string problem =
                message(inputs_[pair->first].path(), " and ", inputs_[pair->second].path(),
                        " go back to the same log or imported file, and may hold the same "
                        "histories");
            if (!options_.allow_overlap) {
                raise(ErrorCode::mismatch, problem,
                      ", which would count twice (a history counts even if --where left it no "
                      "record); to merge them all the same, use --allow-overlap");
            }
            notes_.push_back(problem + ", which then count twice");
        }
    }

    /// That of the output.
    [[nodiscard]] analysis::Lineage lineage() const {
        std::string numbering;  // The same inputs in the same order get the same IDs.
        for (const Reader& reader : inputs_) {
            numbering += message(analysis::creation_time(reader), " ", reader.count().records, " ");
        }
        const std::string axis = analysis::id_axis_for(numbering);
        analysis::Lineage all;
        for (std::size_t input = 0; input < inputs_.size(); ++input) {
            analysis::Lineage lineage = lineages_[input];
            if (renumbering_) {
                analysis::renumber(lineage, axis,
                                   renumbering_->counts()
                                       ? std::nullopt
                                       : as_in_output(ids_by_input_[input], input).range);
            }
            all.insert(all.end(), lineage.begin(), lineage.end());
        }
        return all;
    }

    /// Jobs usually all count from the same ID, which shows without reading a record.
    void refuse_equal_first_ids() const {
        std::set<std::pair<std::uint64_t, std::uint64_t>> firsts;
        for (const auto& [part, ids] : parts_) {
            if (ids.range && !firsts.emplace(part.first, ids.range->first).second) {
                // Salvaging may yet lose one of the two.
                if (const RepeatedId repeat{part.first, ids.range->first};
                    holders_of(repeat).size() == 2) {
                    refuse(repeat);
                }
            }
        }
    }

    /// Writes the output, unless it finds a repeat.
    std::optional<RepeatedId> attempt() {
        Meter meter(options_.progress, records_ * (options_.ordered ? 2 : 1));
        Sink sink(output_, tables_, format_);
        std::optional<RepeatedId> repeat;
        if (!options_.ordered) {
            repeat = gather(&sink, meter);
        } else if (inputs_.size() == 1 && !renumbering_) {
            repeat = gather(nullptr, meter);
            if (!repeat) {
                sort(inputs_.front(), sink, meter);
            }
        } else {
            const fs::path path = scratch("gathered");
            Options uncompressed = format_;
            uncompressed.compression = Compression::none;
            Sink gathered(path, tables_, uncompressed);
            repeat = gather(&gathered, meter);
            gathered.close();
            if (!repeat) {
                sort(Reader(path), sink, meter);
            }
            fs::remove(path);
        }
        Attributes origin = analysis::provenance("merge", inputs_, format_.attributes);
        attribute_notes_.clear();
        analysis::record_lineage(lineage(), origin, attribute_notes_);
        analysis::record_stat_sums(
            analysis::added_stat_sums(inputs_, format_.attributes, attribute_notes_), origin);
        if (renumbering_) {
            renumbering_->record_in(origin);
        }
        for (const Reader& input : inputs_) {
            sink.inherit_resume_point(input);
        }
        sink.close(origin);
        return repeat;
    }

    /// Reads every input once, checks the IDs, and appends to `sink` if there is one.
    std::optional<RepeatedId> gather(Sink* sink, Meter& meter) {
        const bool checks = schema_.key() != nullptr && !(renumbering_ && renumbering_->counts());
        analysis::IdLedger ledger(checks ? ids_by_batch() : std::map<std::uint64_t, IdExtent>(),
                                  scratch("ids"), options_.memory_bytes, meter);
        for (auto next = parts_.begin(); next != parts_.end();) {
            const std::size_t input = next->first.second;
            Range batches{next->first.first};
            for (; next != parts_.end() && next->first.second == input; ++next) {
                batches.last = next->first.first;
            }
            const Query query{.batch = batches, .order = Order::batch, .empty_histories = true};
            const Pass pass{input, checks ? &ledger : nullptr, sink, meter};
            tables_.size() == 1 ? gather_chunks(query, pass) : gather_histories(query, pass);
            if (ledger.repeat()) {
                return ledger.repeat();
            }
        }
        ledger.end_batch();
        return ledger.repeat();
    }

    /// Where a part of an input goes.
    struct Pass {
        std::size_t input;
        analysis::IdLedger* ledger;
        Sink* sink;
        Meter& meter;
    };

    /// Gives `chunk` the IDs of the output, and checks them. False at a repeat.
    bool admit(Chunk& chunk, const Pass& pass) {
        chunk = renumbering_ ? (*renumbering_)(chunk, pass.input) : chunk;
        if (pass.ledger != nullptr) {
            pass.ledger->add(chunk, *schema_.key());
        }
        return pass.ledger == nullptr || !pass.ledger->repeat();
    }

    void gather_chunks(const Query& query, const Pass& pass) {
        const Reader& reader = inputs_[pass.input];
        Scan scan = reader.scan(query);
        while (const Chunk* found = scan.next()) {
            Chunk chunk = *found;
            if (!admit(chunk, pass)) {
                return;
            }
            if (pass.sink != nullptr) {
                pass.sink->append(chunk, reader.grouping_known());
            }
            pass.meter.advance(chunk.records);
        }
    }

    void gather_histories(const Query& query, const Pass& pass) {
        HistoryWalk walk = inputs_[pass.input].histories(query);
        while (const WholeHistory* history = walk.next()) {
            std::optional<std::uint64_t> id = history->id;
            if (id) {
                const IdRun alone{*id, 0, 1};
                Chunk chunk{.batch = history->batch, .empty = {&alone, 1}};
                if (!admit(chunk, pass)) {
                    return;
                }
                id = chunk.empty[0].first;
            }
            const std::uint64_t more_unnamed = walk.skip_unnamed();
            if (pass.sink != nullptr) {
                pass.sink->append(history->batch, id, history->rows);
                pass.sink->append_unnamed(history->batch, more_unnamed);
            }
            pass.meter.advance(history->rows[0].size() / schema_.record_bytes());
        }
    }

    void sort(const Reader& reader, Sink& sink, Meter& meter) const {
        const Query query{.order = Order::key, .memory_bytes = options_.memory_bytes};
        tables_.size() == 1 ? analysis::copy(reader, query, {schema_, {}}, sink, meter)
                            : analysis::copy_tables(reader, query, 0, {schema_, {}}, sink, meter);
    }

    /// Where some IDs of an input will lie. Not for a renumbering that counts.
    [[nodiscard]] IdExtent as_in_output(IdExtent ids, std::size_t input) const {
        if (ids.range && renumbering_) {
            const std::uint64_t shift = renumbering_->shift(input);
            ids.range = Range{ids.range->first + shift, ids.range->last + shift};
        }
        return ids;
    }

    /// As they will be in the output.
    [[nodiscard]] std::map<std::uint64_t, IdExtent> ids_by_batch() const {
        std::map<std::uint64_t, IdExtent> batches;
        for (const auto& [part, ids] : parts_) {
            batches[part.first].widen(as_in_output(ids, part.second));
        }
        return batches;
    }

    /// A name in the output's private directory.
    [[nodiscard]] fs::path scratch(const std::string& name) const {
        return output_.parent_path() / (output_.filename() == name ? name + "~" : name);
    }

    /// The first two inputs that hold a history.
    [[nodiscard]] std::vector<std::string> holders_of(const RepeatedId& history) const {
        const Query wanted{
            .history = Range{history.id}, .batch = Range{history.batch}, .empty_histories = true};
        std::vector<std::string> holders;
        for (const Reader& reader : inputs_) {
            if (holders.size() < 2 && reader.scan(wanted).next() != nullptr) {
                holders.push_back(reader.path());
            }
        }
        return holders;
    }

    [[noreturn]] void refuse(const RepeatedId& repeat) const {
        const std::vector<std::string> holders = holders_of(repeat);
        raise(ErrorCode::mismatch, "IDs repeat: history ", repeat.id, " of batch ", repeat.batch,
              holders.size() == 2 ? message(" is in both ", holders[0], " and ", holders[1])
                                  : message(" is twice in ", holders.at(0)),
              "; if these are different histories, use --renumber");
    }

    std::span<const Reader> inputs_;
    fs::path output_;
    const MergeOptions& options_;
    Schema schema_;  ///< That of the first table.
    TableSchemas tables_;
    Options format_;
    KeptBits kept_bits_;                                               ///< The least of any input.
    std::map<std::pair<std::uint64_t, std::size_t>, IdExtent> parts_;  ///< By batch and input.
    std::uint64_t records_ = 0;
    std::vector<IdExtent> ids_by_input_;
    std::vector<analysis::Lineage> lineages_;  ///< By input.
    std::optional<analysis::Renumbering> renumbering_;
    std::vector<std::string> notes_;
    std::vector<std::string> attribute_notes_;  ///< Of the latest attempt.
};

}  // namespace

Rewritten merge(std::span<const fs::path> inputs, const fs::path& output,
                const MergeOptions& options) {
    if (inputs.empty()) {
        raise(ErrorCode::invalid_argument, "a merge needs at least one input");
    }
    OutputFile file(output, options.force, inputs);
    Rewritten result{.inputs = analysis::open_inputs(inputs, options.salvage)};
    Merge job(result.inputs, file.path(), options);
    job.write();
    job.report(result);
    for (const Reader& reader : result.inputs) {
        analysis::refuse_damage(reader, options.salvage);
    }
    result.counts = analysis::count_all_tables(Reader(file.path()));
    file.commit();
    return result;
}

}  // namespace hlog

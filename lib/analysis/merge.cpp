#include <hlog/merge.hpp>

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "analysis/copy.hpp"
#include "analysis/id_ledger.hpp"
#include "analysis/provenance.hpp"

namespace hlog {
namespace {

namespace fs = std::filesystem;
using analysis::Repeat;

/// What the inputs' indexes say: for each batch and input that has blocks, its range of IDs.
using Survey = std::map<std::pair<std::uint64_t, std::size_t>, std::optional<Range>>;

void widen(std::optional<Range>& range, const std::optional<Range>& more) {
    if (more) {
        range = Range{std::min(range.value_or(*more).first, more->first),
                      std::max(range.value_or(*more).last, more->last)};
    }
}

Survey survey(std::span<const Reader> inputs) {
    Survey found;
    for (std::size_t input = 0; input < inputs.size(); ++input) {
        inputs[input].blocks([&](const BlockInfo& block) {
            widen(found[{block.batch, input}], block.keys);
        });
    }
    return found;
}

/// Jobs usually all count from the same ID, which shows without reading a record.
std::optional<Repeat> find_equal_first_ids(const Survey& survey) {
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> owners;
    for (const auto& [where, ids] : survey) {
        const auto [batch, input] = where;
        if (ids) {
            const std::size_t owner =
                owners.emplace(std::pair(batch, ids->first), input).first->second;
            if (owner != input) {
                return Repeat{batch, ids->first, owner, input};
            }
        }
    }
    return std::nullopt;
}

/// What to add to each input's IDs, modulo 2^64, so that they follow those of the input before.
/// Empty if they would not fit the key's type.
std::vector<std::uint64_t> plan_shifts(const Survey& survey, std::size_t inputs, const Field& key) {
    const std::uint64_t most = std::numeric_limits<std::uint64_t>::max() >> is_signed(key.type);
    std::vector<std::optional<Range>> ranges(inputs);
    for (const auto& [where, ids] : survey) {
        widen(ranges[where.second], ids);
    }
    std::vector<std::uint64_t> shifts;
    std::optional<std::uint64_t> last;
    for (const std::optional<Range>& ids : ranges) {
        if (ids && last && (*last >= most || ids->last - ids->first >= most - *last)) {
            return {};
        }
        shifts.push_back(ids && last ? *last + 1 - ids->first : 0);
        last = ids ? ids->last + shifts.back() : last;
    }
    return shifts;
}

/// Gives histories new IDs: by each input's shift or, with no shifts, by counting.
class Renumbering {
public:
    Renumbering(const Schema& schema, std::vector<std::uint64_t> shifts)
        : schema_(schema), shifts_(std::move(shifts)) {}

    /// The result is valid until the next call.
    Chunk operator()(Chunk chunk, std::size_t input) {
        const Field& key = *schema_.key();
        const std::size_t record_bytes = schema_.record_bytes();
        records_.assign(chunk.data.begin(), chunk.data.end());
        std::byte* record = records_.data();
        chunk.for_each_history([&](std::span<const std::byte> history) {
            const std::uint64_t id =
                shifts_.empty() ? next_++ : analysis::id_of(record, key) + shifts_[input];
            for (const std::byte* end = record + history.size(); record < end;
                 record += record_bytes) {
                std::memcpy(record + key.offset, &id, sizeof id);
            }
        });
        empty_.assign(chunk.empty.begin(), chunk.empty.end());
        for (IdRun& run : empty_) {
            run = shifts_.empty() ? IdRun{std::exchange(next_, next_ + run.count), 1, run.count}
                                  : IdRun{run.first + shifts_[input], run.stride, run.count};
        }
        chunk.data = records_;
        chunk.empty = empty_;
        return chunk;
    }

    void record_in(Attributes& attributes) const {
        attributes["hlog.renumbered"] = shifts_.empty() ? "counted" : "shifted";
        for (std::size_t input = 0; input < shifts_.size(); ++input) {
            attributes[analysis::source_attribute(input, "id_shift")] =
                static_cast<std::int64_t>(shifts_[input]);
        }
    }

private:
    Schema schema_;
    std::vector<std::uint64_t> shifts_;
    std::uint64_t next_ = 0;
    std::vector<std::byte> records_;
    std::vector<IdRun> empty_;
};

/// One merge. It gathers the inputs, batch by batch, into one log. To order them it then sorts that
/// log, so that one memory budget serves any number of inputs.
class Merge {
public:
    Merge(std::span<const Reader> inputs, const fs::path& output, const MergeOptions& options)
        : inputs_(inputs),
          output_(output),
          options_(options),
          schema_(inputs.front().schema()),
          survey_(survey(inputs)),
          format_{.attributes = analysis::common_attributes(inputs)} {
        for (const Reader& reader : inputs) {
            if (const auto difference = schema_.difference(reader.schema())) {
                throw Error(ErrorCode::mismatch, "the schemas of " + inputs.front().path() +
                                                     " and " + reader.path() +
                                                     " differ: " + *difference);
            }
            const Counts counts = reader.count();
            records_ += counts.records;
            format_.histories_known = format_.histories_known && counts.histories;
            format_.grouping_known = format_.grouping_known && reader.grouping_known();
        }
        if (options.renumber && schema_.key() != nullptr) {
            renumbering_.emplace(schema_, plan_shifts(survey_, inputs.size(), *schema_.key()));
        } else if (const auto repeat = find_equal_first_ids(survey_)) {
            refuse(*repeat);
        }
        if (!options.allow_same_seed) {
            analysis::refuse_repeated_seeds(inputs, schema_.key() != nullptr && !renumbering_);
        }
    }

    void write() {
        if (const auto repeat = attempt()) {
            if (!renumbering_) {
                refuse(*repeat);
            }
            fs::remove(output_);
            renumbering_.emplace(schema_, std::vector<std::uint64_t>());
            attempt();
        }
    }

private:
    /// Writes the output, unless it finds a repeat.
    std::optional<Repeat> attempt() {
        analysis::Meter meter(options_.progress, records_ * (options_.ordered ? 2 : 1));
        analysis::Sink sink(output_, schema_, format_);
        const OutputFile scratch(output_.parent_path() / "gathered", true);
        const bool sorts_input = options_.ordered && inputs_.size() == 1 && !renumbering_;
        std::optional<analysis::Sink> gathered;
        if (options_.ordered && !sorts_input) {
            gathered.emplace(scratch.path(), schema_, format_);
        }
        if (const auto repeat = gather(gathered      ? &*gathered
                                       : sorts_input ? nullptr
                                                     : &sink,
                                       meter)) {
            return repeat;
        }
        if (gathered) {
            gathered->close();
            gathered.reset();
        }
        if (options_.ordered) {
            analysis::copy(sorts_input ? inputs_.front() : Reader(scratch.path()),
                           {.order = Order::key, .memory_bytes = options_.memory_bytes}, {}, sink,
                           meter);
        }
        Attributes origin = analysis::provenance("merge", inputs_, format_.attributes);
        if (renumbering_) {
            renumbering_->record_in(origin);
            origin.erase("hlog.origin");
        }
        sink.close(origin);
        return std::nullopt;
    }

    /// Reads every input once, checks the IDs, and appends to `sink` if there is one.
    std::optional<Repeat> gather(analysis::Sink* sink, analysis::Meter& meter) {
        const OutputFile scratch(output_.parent_path() / "ids", true);
        std::optional<analysis::IdLedger> ledger;
        if (schema_.key() != nullptr) {
            ledger.emplace(scratch.path());
        }
        for (auto next = survey_.begin(); next != survey_.end();) {
            const std::size_t input = next->first.second;
            Range batches{next->first.first};
            for (; next != survey_.end() && next->first.second == input; ++next) {
                batches.last = next->first.first;
            }
            const Reader& reader = inputs_[input];
            Scan scan =
                reader.scan({.batch = batches, .order = Order::batch, .empty_histories = true});
            while (const Chunk* found = scan.next()) {
                check_damage(reader);
                const Chunk chunk = renumbering_ ? (*renumbering_)(*found, input) : *found;
                if (ledger) {
                    ledger->add(chunk, *schema_.key(), input);
                }
                if (sink != nullptr) {
                    sink->append(chunk, reader.grouping_known());
                }
                meter.advance(chunk.records);
            }
            check_damage(reader);
        }
        return ledger ? ledger->find_repeat(options_.memory_bytes, meter) : std::nullopt;
    }

    void check_damage(const Reader& reader) const {
        if (!options_.salvage) {
            analysis::refuse_damage(reader);
        }
    }

    [[noreturn]] void refuse(const Repeat& repeat) const {
        const std::string& first = inputs_[repeat.first_input].path();
        const std::string& second = inputs_[repeat.second_input].path();
        throw Error(ErrorCode::mismatch, "IDs repeat: history " + std::to_string(repeat.id) +
                                             " of batch " + std::to_string(repeat.batch) + " is " +
                                             (repeat.first_input == repeat.second_input
                                                  ? "twice in " + first
                                                  : "in both " + first + " and " + second) +
                                             "; if these are different histories, use --renumber");
    }

    std::span<const Reader> inputs_;
    fs::path output_;
    const MergeOptions& options_;
    Schema schema_;
    Survey survey_;
    Options format_;
    std::uint64_t records_ = 0;
    std::optional<Renumbering> renumbering_;
};

}  // namespace

Rewritten merge(std::span<const fs::path> inputs, const fs::path& output,
                const MergeOptions& options) {
    if (inputs.empty()) {
        throw Error(ErrorCode::invalid_argument, "a merge needs at least one input");
    }
    OutputFile file(output, options.force, inputs);
    Rewritten result;
    for (const fs::path& input : inputs) {
        result.inputs.push_back(analysis::open_input(input, options.salvage));
    }
    Merge(result.inputs, file.path(), options).write();
    result.counts = Reader(file.path()).count();
    file.commit();
    return result;
}

}  // namespace hlog

#include "model/id_table.hpp"

#include <algorithm>
#include <utility>

namespace hlog {
namespace {

constexpr std::size_t words_in_run = sizeof(IdRun) / sizeof(std::uint64_t);

std::pair<std::uint64_t, std::uint64_t> key_of_part(const IdTable::Part& part) {
    return {part.batch, part.number};
}

template <class T>
void append_words(IdTable::Words& words, const std::vector<T>& items) {
    const std::size_t at = words.size();
    words.resize(at + items.size() * sizeof(T) / sizeof(std::uint64_t));
    std::ranges::copy(std::as_bytes(std::span(items)),
                      std::as_writable_bytes(std::span(words).subspan(at)).begin());
}

}  // namespace

IdTable::Words IdTable::pack(const IdCollector& ids, Part& part) {
    std::uint64_t count = 0;
    std::uint64_t runs = 0;
    Range range;
    ids.for_each_run([&](const IdRun& run) {
        range = {runs++ == 0 ? run.first : range.first, last_id(run)};
        count += run.count;
    });
    const std::uint64_t first_word = range.first / 64;
    const std::uint64_t bitmap_words = range.last / 64 - first_word + 2;
    part.words = std::min({count, words_in_run * runs, bitmap_words});
    part.form = part.words == count          ? Form::list
                : part.words == bitmap_words ? Form::bitmap
                                             : Form::runs;
    Words words;
    words.reserve(part.words);
    if (part.form == Form::bitmap) {
        words.resize(part.words);
        words[0] = first_word;
    }
    ids.for_each_run([&](const IdRun& run) {
        if (part.form == Form::runs) {
            words.insert(words.end(), {run.first, run.stride, run.count});
            return;
        }
        for (std::uint64_t i = 0, id = run.first; i < run.count; ++i, id += run.stride) {
            if (part.form == Form::list) {
                words.push_back(id);
            } else {
                words[1 + id / 64 - first_word] |= std::uint64_t{1} << (id % 64);
            }
        }
    });
    return words;
}

IdTable::Words IdTable::make_head(const IdParts& dealing, std::vector<LongRun> runs,
                                  std::vector<Part> parts) {
    join(runs);
    std::ranges::sort(parts, {}, key_of_part);
    Words head{dealing.count(), runs.size(), parts.size()};
    append_words(head, runs);
    append_words(head, parts);
    return head;
}

IdTable::IdTable(std::shared_ptr<const std::byte> memory) : memory_(std::move(memory)) {
    const auto* const counts = reinterpret_cast<const std::uint64_t*>(memory_.get());
    dealing_ = IdParts(counts[0]);
    runs_ = {reinterpret_cast<const LongRun*>(counts + 3), counts[1]};
    parts_ = {reinterpret_cast<const Part*>(runs_.data() + runs_.size()), counts[2]};
    words_ = reinterpret_cast<const std::uint64_t*>(parts_.data() + parts_.size());
}

bool IdTable::contains(std::uint64_t batch, std::uint64_t id) const {
    if (hlog::contains(runs_, batch, id)) {
        return true;
    }
    const std::pair key(batch, parts_.empty() ? 0 : dealing_.part_of(id));
    const auto part = std::ranges::lower_bound(parts_, key, {}, key_of_part);
    if (part == parts_.end() || key_of_part(*part) != key) {
        return false;
    }
    const std::uint64_t local = dealing_.local(id);
    const std::span words(words_ + part->offset, part->words);
    if (part->form == Form::list) {
        return std::ranges::binary_search(words, local);
    }
    if (part->form == Form::runs) {
        return hlog::contains(
            {reinterpret_cast<const IdRun*>(words.data()), words.size() / words_in_run}, local);
    }
    const std::uint64_t word = local / 64 - words[0];
    return word < words.size() - 1 && (words[1 + word] >> (local % 64) & 1) != 0;
}

}  // namespace hlog

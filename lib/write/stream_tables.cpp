// The part of a stream that takes a history as rows for each table, at once or step by step.

#include <array>

#include <hlog/limits.hpp>

#include "write/open_log.hpp"

namespace hlog::write {

void Stream::make_room(std::uint64_t id, std::span<const TableRows> tables, std::byte** places) {
    if (!log_.owner.is_parent() && listed.find_places(tables, room(), places)) [[likely]] {
        return;  // A stream that has stopped has no tables to find them in.
    }
    check_usable();
    check_grouping();
    std::size_t bytes = 0;
    for (std::size_t table = 0; table < tables.size(); ++table) {
        bytes += std::min(tables[table].count, limits::history_bytes + 1) *
                 log_.packers[table].packed_bytes;
    }
    if (bytes > limits::history_bytes) {
        raise(ErrorCode::limit, log_.subject, ": history ", id,
              " is over the limit of 1 GiB; split it");
    }
    if (bytes > room() && !empty()) {
        end_block();
    }
    if (tables.size() == 1) {
        reserve(bytes);
        set_limit();  // The buffer may have moved, and the history may yet be refused.
        places[0] = next;
    } else {
        listed.reserve(tables, log_.layout);
        listed.find_places(tables, limits::history_bytes, places);
    }
}

void Stream::accept_packed(std::uint64_t id, std::span<const TableRows> tables) {
    const auto has_rows = [](const TableRows& rows) { return rows.count != 0; };
    if (!log_.layout.keyed && std::ranges::none_of(tables, has_rows)) {
        add_unnamed(1);
    } else if (tables.size() > 1) {
        listed.accept(id, tables);
        if (!watches_clock_ && room() >= log_.layout.record_bytes) [[likely]] {
            return;
        }
    } else if (const std::size_t count = tables[0].count; count == 0) {
        add_empty(id);
    } else {
        next += count * log_.layout.record_bytes;
        if (count > 1) {
            join_last(count);
        }
    }
    after_append();
}

void Stream::append(std::uint64_t id, std::span<const TableRows> given) {
    const std::vector<Packer>& packers = log_.packers;
    if (given.size() > packers.size()) {
        raise(ErrorCode::invalid_argument, log_.subject, ": history ", id, " has rows for ",
              given.size(), " tables, but the log has ", packers.size());
    }
    if (given.size() < packers.size()) {
        all_rows_.assign(given.begin(), given.end());
        all_rows_.resize(packers.size());
        given = all_rows_;
    }
    std::array<std::byte*, limits::tables> places;  // NOLINT(*-member-init): make_room fills it.
    make_room(id, given, places.data());
    for (std::size_t table = 0; table < given.size(); ++table) {
        const auto [records, count] = given[table];
        packers[table].check_keys(id, records, count, log_.subject);
        if (count != 0) {
            packers[table].pack(records, places[table], count);
        }
    }
    accept_packed(id, given);
}

void Stream::append(const Draft& draft) {
    all_rows_.clear();
    for (std::size_t table = 0; table < draft.tables.size(); ++table) {
        all_rows_.push_back(
            {nullptr, draft.tables[table].size() / log_.packers[table].packed_bytes});
    }
    std::array<std::byte*, limits::tables> places;  // NOLINT(*-member-init): make_room fills it.
    make_room(draft.id, all_rows_, places.data());
    for (std::size_t table = 0; table < draft.tables.size(); ++table) {
        std::copy(draft.tables[table].begin(), draft.tables[table].end(), places[table]);
    }
    accept_packed(draft.id, all_rows_);
}

void Stream::append_each_to_tables(const void* records, std::size_t count) {
    const Packer& packer = log_.packers[0];
    for (const auto* record = static_cast<const std::byte*>(records); count-- != 0;
         record += packer.source_bytes) {
        const TableRows rows{record, 1};
        append(packer.keyed ? load<std::uint64_t>(record + packer.key_offset) : 0, {&rows, 1});
    }
}

RawOpenHistory Stream::begin_history(std::uint64_t id) {
    check_usable();
    check_grouping();
    if (!drafts_) {
        drafts_.reset(new Drafts{this, log_.packers, log_.subject});
    }
    if (drafts_->idle.empty()) {
        drafts_->idle.push_back(
            std::make_unique<Draft>(Draft{.tables = std::vector<Bytes>(log_.packers.size())}));
    }
    std::unique_ptr<Draft> draft = std::move(drafts_->idle.back());
    drafts_->idle.pop_back();
    draft->id = id;
    draft->home = drafts_;
    ++drafts_->open;
    return RawOpenHistory(std::move(draft));
}

std::uint64_t Stream::unfinished() const {
    return drafts_ ? drafts_->open + drafts_->dropped : 0;
}

}  // namespace hlog::write

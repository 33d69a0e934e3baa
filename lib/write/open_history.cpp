#include <hlog/open_history.hpp>

#include <utility>

#include <hlog/limits.hpp>

#include "write/draft.hpp"
#include "write/stream.hpp"

namespace hlog {
namespace {

// The memory that an ended history may keep for a later one: if it is the only, and otherwise.
constexpr std::size_t most_kept_alone = 1 << 20;
constexpr std::size_t most_kept_each = 8 << 10;

void drop(const std::unique_ptr<write::Draft>& draft) noexcept {
    if (draft) {
        ++draft->home->dropped;
        --draft->home->open;
    }
}

}  // namespace

RawOpenHistory::RawOpenHistory(std::unique_ptr<write::Draft> draft)
    : draft_(std::move(draft)), id_(draft_->id) {}

RawOpenHistory::RawOpenHistory(RawOpenHistory&& other) noexcept = default;

RawOpenHistory& RawOpenHistory::operator=(RawOpenHistory&& other) noexcept {
    if (this != &other) {
        drop(draft_);
        draft_ = std::move(other.draft_);
        id_ = other.id_;
    }
    return *this;
}

RawOpenHistory::~RawOpenHistory() {
    drop(draft_);
}

write::Draft& RawOpenHistory::draft() const {
    if (!draft_) {
        raise(ErrorCode::invalid_argument, "history ", id_, " is no longer open");
    }
    return *draft_;
}

std::byte* RawOpenHistory::extend(std::size_t table, std::size_t count) {
    write::Draft& open = draft();
    const write::Drafts& home = *open.home;
    const std::size_t bytes = count * home.packers[table].packed_bytes;
    if (count > limits::history_bytes || bytes > limits::history_bytes - open.bytes) {
        raise(ErrorCode::limit, home.subject, ": history ", id_,
              " would be over the limit of 1 GiB; split it");
    }
    Bytes& records = open.tables[table];
    records.resize(records.size() + bytes);
    open.bytes += bytes;
    return records.data() + records.size() - bytes;
}

void RawOpenHistory::add(std::size_t table, const void* records, std::size_t count) {
    const write::Drafts& home = *draft().home;
    if (table >= home.packers.size()) {
        raise(ErrorCode::invalid_argument, home.subject, ": there is no table at place ", table,
              ", as the log has ", home.packers.size());
    }
    const write::Packer& packer = home.packers[table];
    if (count <= limits::history_bytes / packer.packed_bytes) {  // Or `extend` refuses them.
        packer.check_keys(id_, records, count, home.subject);
    }
    if (count != 0) {
        packer.pack(records, extend(table, count), count);
    }
}

void RawOpenHistory::finish() {
    const write::Draft& open = draft();
    const write::Drafts& home = *open.home;
    if (home.stream == nullptr) {
        raise(ErrorCode::invalid_argument, home.subject, ": the log is closed");
    }
    home.stream->append(open);
    discard();
}

void RawOpenHistory::discard() {
    if (!draft_) {
        return;
    }
    std::unique_ptr<write::Draft> ended = std::move(draft_);
    const std::shared_ptr<write::Drafts> home = std::move(ended->home);
    --home->open;
    ended->bytes = 0;
    std::size_t held = 0;
    for (Bytes& records : ended->tables) {
        records.clear();
        held += records.capacity();
    }
    if (held <= (home->idle.empty() ? most_kept_alone : most_kept_each)) {
        home->idle.push_back(std::move(ended));
    }
}

}  // namespace hlog

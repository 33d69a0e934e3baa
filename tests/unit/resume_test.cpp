// Where a resume starts. Two appenders stand for two ranks; the simulation has the ranks.

#include <doctest/doctest.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <vector>

#include <hlog/merge.hpp>
#include <hlog/writer.hpp>

#include "support/errors.hpp"
#include "support/records.hpp"
#include "support/temp_dir.hpp"

namespace hlog::test {
namespace {

using PerBatch = std::vector<std::uint64_t>;

/// A task of five batches of ten histories, which two writers share round-robin.
struct Batches {
    static constexpr std::uint64_t batches = 5;
    static constexpr std::uint64_t ids = 10;
    static PerBatch whole() { return {10, 10, 10, 10, 10}; }

    TempDir directory;
    std::filesystem::path path = directory / "run.hlog";

    /// Writer `i` does the batches below `ends[i]`.
    [[nodiscard]] Writer<Hit> run(std::array<std::uint64_t, 2> ends) const {
        Writer<Hit> log(path, {.threads = 2});
        for (std::size_t writer = 0; writer < 2; ++writer) {
            for (std::uint64_t batch = 0; batch < ends.at(writer); ++batch) {
                log.appender(writer).set_batch(batch);
                for (std::uint64_t id = writer; id < ids; id += 2) {
                    log.appender(writer).append(id, hits_of(id, 1 + id % 3));
                }
            }
        }
        return log;
    }

    [[nodiscard]] Writer<Hit> resume(std::optional<std::uint64_t> rollback = {}) const {
        return Writer<Hit>(path, {.mode = Mode::resume, .rollback_to_batch = rollback});
    }

    /// The manual's recipe. Returns the histories that each batch then has.
    [[nodiscard]] PerBatch finish() const {
        Writer<Hit> log = resume();
        for (std::uint64_t batch = log.batch(); batch < batches; ++batch) {
            log.set_batch(batch);
            for (std::uint64_t id = 0; id < ids; ++id) {
                if (!log.done(id)) {
                    log.append(id, hits_of(id, 1 + id % 3));
                }
            }
        }
        log.close();
        PerBatch found;
        for (std::uint64_t batch = 0; batch < batches; ++batch) {
            found.push_back(Reader(path).count({.batch = Range{batch}}).histories.value_or(0));
        }
        return found;
    }

    void check_no_rollback_to(std::uint64_t batch) const {
        check_error(ErrorCode::invalid_argument, "never ended",
                    [&] { static_cast<void>(resume(batch)); });
    }

    void merge_in_place(const MergeOptions& options = {}) const {
        const std::filesystem::path input = directory / "input.hlog";
        std::filesystem::rename(path, input);
        merge({&input, 1}, path, options);
    }

    void alter_records_of_batch(std::uint64_t batch) const {
        std::uint64_t offset = 0;
        Reader(path).blocks([&](const BlockInfo& block) { offset = block.offset; },
                            {.batch = Range{batch}});
        std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
        file.seekp(static_cast<std::streamoff>(offset + 500)).write("oops", 4);
    }

    void copy_from_release_1_0(const std::string& name) const {
        std::filesystem::copy_file(std::filesystem::path(RELEASE_1_0_LOGS) / name, path);
    }
};

TEST_CASE_FIXTURE(Batches, "writers that close in different batches resume in the lowest") {
    run({4, 1}).close();
    check_no_rollback_to(2);
    check_no_rollback_to(1);
    SUBCASE("at once") {}
    SUBCASE("after a run that does nothing") {
        resume().close();
    }
    SUBCASE("after a merge") {
        merge_in_place();
        check_no_rollback_to(1);
    }
    SUBCASE("after a rollback to the batch that closing ended") {
        resume(0).close();
    }
    CHECK(finish() == whole());
}

TEST_CASE_FIXTURE(Batches, "a writer that stops before its first call is not passed over") {
    Writer<Hit> log = run({4, 0});
    CHECK_FALSE(log.done(0));
    log.close();
    CHECK(finish() == whole());
}

TEST_CASE_FIXTURE(Batches, "a writer that stops before it first sets a batch is not passed over") {
    Writer<Hit> log = run({4, 0});
    log.appender(1).append(1, hits_of(1, 2));
    log.close();
    CHECK(finish() == whole());
}

TEST_CASE_FIXTURE(Batches, "a writer that never sets a batch holds no other back") {
    Writer<Hit> log = run({4, 0});
    SUBCASE("if it is idle, a resume goes on in the last batch") {
        log.close();
        CHECK(resume().batch() == 3);
    }
    SUBCASE("whatever it does, a rollback goes by the others") {
        CHECK_FALSE(log.appender(1).done(1));
        log.appender(1).append(1, hits_of(1, 2));
        log.close();
        check_no_rollback_to(4);
        CHECK(resume(3).batch() == 4);
    }
}

TEST_CASE_FIXTURE(Batches, "a copy of an unclosed log resumes where the log would") {
    static_cast<void>(run({4, 2}));
    SUBCASE("by merge") {
        merge_in_place();
    }
    SUBCASE("by ordered merge, after a recovery") {
        recover(path);
        merge_in_place({.ordered = true});
    }
    SUBCASE("by filter") {
        std::filesystem::rename(path, directory / "input.hlog");
        filter(directory / "input.hlog", path, {.where = "step == 0"});
    }
    check_no_rollback_to(1);
    CHECK(resume().batch() == 1);
    CHECK(finish() == whole());
}

TEST_CASE_FIXTURE(Batches, "a resume computes the histories that a filter left out") {
    run({5, 5}).close();
    std::filesystem::rename(path, directory / "input.hlog");
    for (const Query& query : {Query{.history = Range{0, 4}}, Query{.batch = Range{2, 4}},
                               Query{.batch = Range{0, 1}}, Query{.share = {1, 2}}}) {
        filter(directory / "input.hlog", path, query, {.force = true});
        CHECK(finish() == whole());
    }
}

TEST_CASE_FIXTURE(Batches, "verify, salvage and resume make up for an altered block") {
    run({5, 5}).close();
    const std::string digest = Reader(path).digest();
    alter_records_of_batch(1);
    resume().close();  // It does not read those records, which is why the recipe verifies.
    REQUIRE(Reader(path).verify().state == State::damaged);
    merge_in_place({.salvage = true});
    check_no_rollback_to(1);
    CHECK(finish() == whole());
    CHECK(Reader(path).digest() == digest);
}

TEST_CASE_FIXTURE(Batches, "a resume fills the gaps in logs that release 1.0 wrote") {
    SUBCASE("closed in different batches") {
        copy_from_release_1_0("uneven.hlog");
        check_no_rollback_to(2);
    }
    SUBCASE("and then resumed past the gap") {
        copy_from_release_1_0("resumed.hlog");
    }
    SUBCASE("and then resumed past the gap and killed, and recovered now") {
        copy_from_release_1_0("killed.hlog");
        recover(path);
    }
    SUBCASE("merged from an unclosed log") {
        copy_from_release_1_0("merged.hlog");
    }
    SUBCASE("salvaged") {
        copy_from_release_1_0("salvaged.hlog");
    }
    CHECK(finish() == whole());
    CHECK(resume().batch() == 4);
}

TEST_CASE_FIXTURE(Batches, "an idle writer of release 1.0 holds no other back") {
    copy_from_release_1_0("idle.hlog");
    SUBCASE("in a resume") {
        CHECK(resume().batch() == 3);
    }
    SUBCASE("in a rollback") {
        CHECK(resume(3).batch() == 4);
    }
}

}  // namespace
}  // namespace hlog::test

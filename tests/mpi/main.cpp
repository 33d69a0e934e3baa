/// mpi-tests RANKS HOSTS single|funneled|serialized|multiple [doctest options]

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <map>

#include "mpi/world.hpp"
#include "support/skips.hpp"

namespace hlog::test {
namespace {

/// Ends the whole job at the first failure on any rank, since the others might wait for it, and
/// ends a test that hangs.
struct Referee : doctest::ConsoleReporter {
    using ConsoleReporter::ConsoleReporter;

    void test_run_start() override {}
    void test_run_end(const doctest::TestRunStats& stats) override {
        if (speaks) {
            ConsoleReporter::test_run_end(stats);
        }
    }
    void test_case_start(const doctest::TestCaseData& test) override {
        ConsoleReporter::test_case_start(test);
        shim::reset();
        ::alarm(300);
        if (speaks) {
            std::cout << test.m_name << '\n' << std::flush;
        }
    }
    void log_assert(const doctest::AssertData& assertion) override {
        ConsoleReporter::log_assert(assertion);
        if (assertion.m_failed) {
            give_up();
        }
    }
    void log_message(const doctest::MessageData& message) override {
        ConsoleReporter::log_message(message);
        give_up();
    }
    void test_case_exception(const doctest::TestCaseException& exception) override {
        ConsoleReporter::test_case_exception(exception);
        give_up();
    }

    /// Every launcher ends the job when a rank exits like this, and none drops its output.
    [[noreturn]] static void give_up() {
        std::cout << "failed on rank " << own_rank << '\n' << std::flush;
        ::_exit(1);
    }

    static inline int own_rank = 0;
    static inline bool speaks = false;
};

REGISTER_REPORTER("referee", 1, Referee);

int count_hosts() {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    const std::uint64_t hosts = sum_over_ranks(rank(host) == 0 ? 1 : 0);
    MPI_Comm_free(&host);
    return static_cast<int>(hosts);
}

/// `filter` says whether to leave out the tests for after `MPI_Finalize`, or to run only them.
int run_tests(int argc, char** argv, const char* filter) {
    doctest::Context context;
    context.addFilter("reporters", "referee");
    context.addFilter(filter, "after MPI_Finalize*");
    context.applyCommandLine(argc, argv);
    return context.run();
}

int run(int argc, char** argv) {
    const std::vector<std::string> arguments(argv, argv + argc);
    const int wanted_ranks = std::stoi(arguments.at(1));
    const int wanted_hosts = std::stoi(arguments.at(2));
    const int wanted_level = std::map<std::string, int>{
        {"single", MPI_THREAD_SINGLE},
        {"funneled", MPI_THREAD_FUNNELED},
        {"serialized", MPI_THREAD_SERIALIZED},
        {"multiple",
         MPI_THREAD_MULTIPLE}}.at(arguments.at(3));
    int level = 0;
    MPI_Init_thread(&argc, &argv, wanted_level, &level);
#ifndef MPICH  // MPICH simulates hosts itself.
    shim::simulate_hosts(wanted_hosts);
#endif
    if (ranks() != wanted_ranks || count_hosts() != wanted_hosts || level != wanted_level) {
        std::fputs("the job lacks the ranks, hosts or thread level that were asked for\n", stderr);
        return 1;
    }
    Referee::own_rank = rank();
    Referee::speaks = rank() == 0;
    const int result = run_tests(argc, argv, "test-case-exclude");
    MPI_Finalize();
    return result | run_tests(argc, argv, "test-case");
}

}  // namespace
}  // namespace hlog::test

int main(int argc, char** argv) {
    const int status = hlog::test::run(argc, argv);
    return hlog::test::SkipListener::failed() ? 1 : status;
}

#pragma once

/// Makes a doctest program fail if it runs no case, or if in CI a case is marked to be skipped
/// or to be allowed to fail. Include it where the program's `main` is.

#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace hlog::test {

class SkipListener final : public doctest::IReporter {
public:
    explicit SkipListener(const doctest::ContextOptions& /*options*/) {}

    /// To be asked after the last run. Prints the reason for a true answer.
    static bool failed() {
        const char* const ci = std::getenv("CI");  // NOLINT(concurrency-mt-unsafe)
        if (marked_ != nullptr && ci != nullptr && std::string_view(ci) == "true") {
            std::fprintf(stderr, "In CI, this skip is a failure: %s\n", marked_);
            return true;
        }
        if (runs_ != 0 && cases_ == 0) {
            std::fputs("No test case was run.\n", stderr);
            return true;
        }
        return false;
    }

    void test_run_start() override { ++runs_; }
    void test_case_start(const doctest::TestCaseData& test) override {
        ++cases_;
        marked_ = test.m_may_fail ? test.m_name : marked_;
    }
    // Also called for the cases that a filter leaves to another Meson test.
    void test_case_skipped(const doctest::TestCaseData& test) override {
        marked_ = test.m_skip ? test.m_name : marked_;
    }

    void report_query(const doctest::QueryData& /*query*/) override {}
    void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
    void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
    void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
    void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
    void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
    void subcase_end() override {}
    void log_assert(const doctest::AssertData& /*assertion*/) override {}
    void log_message(const doctest::MessageData& /*message*/) override {}

private:
    static inline const char* marked_ = nullptr;
    static inline int runs_ = 0;
    static inline int cases_ = 0;
};

REGISTER_LISTENER("skips", 1, SkipListener);

}  // namespace hlog::test

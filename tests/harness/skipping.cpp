/// A doctest program with a skipped case, for test_skips.py.

#include <doctest/doctest.h>

TEST_CASE("runs") {
    CHECK(doctest::getContextOptions() != nullptr);
}

TEST_CASE("left out" * doctest::skip()) {
    FAIL("a skipped case ran");
}

#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "support/skips.hpp"

int main(int argc, char** argv) {
    const int status = doctest::Context(argc, argv).run();
    return hlog::test::SkipListener::failed() ? 1 : status;
}

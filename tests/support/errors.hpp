#pragma once

#include <doctest/doctest.h>

#include <string>

#include <hlog/error.hpp>

namespace hlog::test {

/// Checks that `call()` raises `hlog::Error` with `code` and a message that contains `text`.
template <class Call>
void check_error(ErrorCode code, const std::string& text, Call&& call) {
    try {
        call();
    } catch (const Error& error) {
        const std::string message = error.what();
        INFO("expected '", text, "' in: ", message);
        CHECK(static_cast<int>(error.code()) == static_cast<int>(code));
        CHECK(message.find(text) != std::string::npos);
        return;
    }
    FAIL_CHECK("no error was raised; expected: ", text);
}

}  // namespace hlog::test

#pragma once

#include <exception>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include <hlog/error.hpp>

namespace hlog {

/// Joins texts and numbers.
template <class... Parts>
std::string message(const Parts&... parts) {
    std::string joined;
    const auto add = [&joined](const auto& part) {
        if constexpr (std::is_arithmetic_v<std::remove_cvref_t<decltype(part)>>) {
            joined += std::to_string(part);
        } else {
            joined += std::string_view(part);
        }
    };
    (add(parts), ...);
    return joined;
}

/// Raises an `Error` whose message is `parts`, joined.
template <class... Parts>
[[noreturn, gnu::cold]] void raise(ErrorCode code, const Parts&... parts) {
    throw Error(code, message(parts...));
}

/// Raises a copy of an error that was kept.
[[noreturn, gnu::cold]] inline void raise(const Error& error) {
    throw error;
}

/// Runs `call`, and returns whatever it throws as an `Error`.
template <class Call>
[[nodiscard]] std::optional<Error> failure_of(Call&& call) {
    try {
        call();
        return std::nullopt;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return Error(ErrorCode::limit, "out of memory");
    } catch (const std::exception& exception) {
        return Error(ErrorCode::io, exception.what());
    }
}

/// Runs `call`, and puts `subject` in front of the message of any `Error` that it raises.
template <class Call>
decltype(auto) with_context(std::string_view subject, Call&& call) {
    try {
        return call();
    } catch (const Error& error) {
        raise(error.code(), subject, ": ", error.what());
    }
}

/// Runs the steps of a pass that must not go on after an error, as it would leave out what was
/// under way. Once a step has thrown, each later one throws the same.
class UntilFailure {
public:
    template <class Step>
    auto operator()(std::string_view subject, const Step& step) {
        if (!failure_) {
            try {
                return with_context(subject, step);
            } catch (...) {
                failure_ = std::current_exception();
            }
        }
        std::rethrow_exception(failure_);
    }

private:
    std::exception_ptr failure_;
};

}  // namespace hlog

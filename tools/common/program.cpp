#include "common/program.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>
#include <set>

#include <fmt/format.h>

#include "common/output.hpp"
#include "common/progress_line.hpp"
#include "common/text.hpp"

namespace hlog::tool {

namespace {

std::string program_name = "hlog";

}  // namespace

int run_program(std::string_view name, const std::function<int()>& body) {
    program_name = name;
    std::signal(SIGPIPE, SIG_DFL);  // The parent may have left it ignored.
    std::signal(SIGXFSZ, SIG_IGN);  // So that a file-size limit is an error with a message.
    try {
        const int code = body();
        Output().flush();
        return code;
    } catch (const Error& error) {
        notice(error.what());
        return error.code() == ErrorCode::damaged ? exit_damaged : exit_error;
    } catch (const std::bad_alloc&) {
        notice("out of memory");
    } catch (const std::exception& error) {
        notice(error.what());
    }
    return exit_error;
}

void notice(std::string_view message) {
    // Later lines are indented, so that quoted text cannot pass for a message of its own.
    std::string text = program_name + ": ";
    for (std::size_t at = 0; at <= message.size();) {
        const std::size_t end = std::min(message.find('\n', at), message.size());
        text += (at == 0 ? "" : "  ") + terminal_safe(message.substr(at, end - at)) + '\n';
        at = end + 1;
    }
    ProgressLine::erase();
    std::fputs(text.c_str(), stderr);
}

void refuse(const std::string& message) {
    throw Error(ErrorCode::invalid_argument, message);
}

Reader open_skipping_damage(const std::filesystem::path& path) {
    return Reader(path, {.on_damage = OnDamage::skip});
}

void report_damage(const Reader& reader) {
    static std::set<std::string> reported;
    for (const Damage& damage : reader.damage()) {
        const bool names_file = damage.message.find(reader.path()) != std::string::npos;
        const auto [message, is_new] =
            reported.insert(names_file ? damage.message : reader.path() + ": " + damage.message);
        if (is_new) {
            notice(*message);
        }
    }
}

ExitCode report_state(const Reader& reader) {
    report_damage(reader);
    if (reader.state() == State::unclosed) {
        const Liveness writer = reader.writer();
        notice(fmt::format(
            "{} is unclosed: {}{}", reader.path(),
            writer == Liveness::unknown ? "its job may still be writing; if not, " : "",
            writer == Liveness::alive ? "its job is still writing, so more histories may follow"
                                      : "the histories that its job had not flushed are missing"));
    }
    return reader.state() == State::damaged ? exit_damaged : exit_ok;
}

}  // namespace hlog::tool

#include "hlogdoctor/child.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>
#include <utility>

#include <hlog/error.hpp>

namespace hlog::doctor {

using namespace std::chrono_literals;

Child::Child(std::vector<std::string> command) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    }
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& word : command) {
        arguments.push_back(word.data());
    }
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    const int error =
        ::posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (error != 0) {
        ::close(ends[0]);
        throw Error(ErrorCode::not_found, "cannot run " + command[0] + ": " + std::strerror(error) +
                                              "; name your launcher with --launcher");
    }
    output_ = ends[0];
}

Child::~Child() {
    // A process that is stuck in the file system cannot be ended, so neither wait is for ever.
    for (const int signal : {SIGTERM, SIGKILL}) {
        if (!reap()) {
            ::kill(pid_, signal);
        }
        for (int turn = 0; turn < 250 && !reap(); ++turn) {
            std::this_thread::sleep_for(20ms);
        }
    }
    ::close(output_);
}

bool Child::reap() {
    if (int status = 0; !status_ && ::waitpid(pid_, &status, WNOHANG) == pid_) {
        status_ = status;
    }
    return status_.has_value();
}

std::optional<std::string> Child::read_line(std::chrono::milliseconds patience) {
    if (pending_.find('\n') == std::string::npos) {
        const bool ended = reap();
        pollfd watched{.fd = output_, .events = POLLIN, .revents = 0};
        std::array<char, 4096> bytes{};
        const bool ready = ::poll(&watched, 1, ended ? 0 : static_cast<int>(patience.count())) > 0;
        const ssize_t count = ready ? ::read(output_, bytes.data(), bytes.size()) : 0;
        if (count > 0) {
            pending_.append(bytes.data(), static_cast<std::size_t>(count));
        } else if (ended) {
            end_ = WIFSIGNALED(*status_) ? ::strsignal(WTERMSIG(*status_))
                                         : "status " + std::to_string(WEXITSTATUS(*status_));
        } else if (ready) {
            std::this_thread::sleep_for(5ms);  // The pipe is closed, and the process is ending.
        }
    }
    const std::size_t length = pending_.find('\n');
    if (length == std::string::npos) {
        return std::nullopt;
    }
    std::string line = pending_.substr(0, length);
    pending_.erase(0, length + 1);
    return line;
}

}  // namespace hlog::doctor

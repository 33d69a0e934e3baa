#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace hlog::doctor {

/// A running command. Its standard output and error are read as lines.
class Child {
public:
    /// Searches `PATH` for the program.
    explicit Child(std::vector<std::string> command);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    /// Asks the process to end, as a launcher needs in order to end its ranks, and then kills it.
    ~Child();

    /// The next line, if one comes within `patience`.
    std::optional<std::string> read_line(std::chrono::milliseconds patience);

    /// Once the process has ended and its output has been read: "status 1" or a signal's name.
    [[nodiscard]] const std::optional<std::string>& end() const { return end_; }
    [[nodiscard]] bool succeeded() const { return status_ == 0; }

private:
    bool reap();

    pid_t pid_ = 0;
    int output_ = -1;
    std::string pending_;
    std::optional<int> status_;
    std::optional<std::string> end_;
};

}  // namespace hlog::doctor

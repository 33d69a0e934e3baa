#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/output.hpp"
#include "hlogdoctor/finding.hpp"

namespace hlog::doctor {

/// The exit code when a probe failed, aborted, hung or could not be tried.
inline constexpr int exit_defect = 1;

/// Prints findings as they come, and in the end what to do about them.
class Report {
public:
    /// Shows the probe's name at once, so that it is there even if the launcher ends everything.
    void begin(const std::string& probe);

    /// Only the first finding of a probe counts.
    void add(const Finding& finding);

    /// Prints the advice and returns the exit code.
    int conclude();

private:
    [[nodiscard]] bool passed(const std::string& probe) const;
    [[nodiscard]] bool fell_short(const std::string& probe) const;
    [[nodiscard]] std::vector<std::string> advice() const;

    tool::Output out_;
    std::string shown_;
    std::map<std::string, Verdict> verdicts_;
    std::vector<std::string> told_;  ///< The advice that probes gave themselves.
};

}  // namespace hlog::doctor

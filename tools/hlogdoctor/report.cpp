#include "hlogdoctor/report.hpp"

#include <algorithm>

#include "common/program.hpp"
#include "common/text.hpp"

namespace hlog::doctor {

void Report::begin(const std::string& probe) {
    if (shown_ != probe) {
        shown_ = probe;
        out_.print("{:<16}", probe);
        out_.flush();
    }
}

void Report::add(const Finding& finding) {
    if (finding.verdict == Verdict::advice) {
        told_.push_back(tool::terminal_safe(finding.text));
    } else if (finding.verdict == Verdict::detail) {
        out_.print("{:<27}{}\n", "", tool::terminal_safe(finding.text));
        out_.flush();
    } else if (verdicts_.emplace(finding.probe, finding.verdict).second) {
        begin(finding.probe);
        out_.print("{:<9}{}\n", to_string(finding.verdict), tool::terminal_safe(finding.text));
        out_.flush();
    }
}

bool Report::passed(const std::string& probe) const {
    const auto found = verdicts_.find(probe);
    return found != verdicts_.end() && found->second == Verdict::ok;
}

bool Report::fell_short(const std::string& probe) const {
    const auto found = verdicts_.find(probe);
    return found != verdicts_.end() && found->second != Verdict::ok &&
           found->second != Verdict::skipped && found->second != Verdict::untried;
}

std::vector<std::string> Report::advice() const {
    std::vector<std::string> lines;
    const auto say = [&lines](bool applies, const char* line) {
        if (applies) {
            lines.emplace_back(line);
        }
    };
    if (fell_short("fetch-add")) {
        lines.emplace_back(passed("rma") ? "Set .allocator = hlog::AllocatorKind::rma."
                           : passed("shared-pointer")
                               ? "Set .allocator = hlog::AllocatorKind::shared_pointer."
                               : "No allocator passed here. Try another directory or another MPI.");
    }
    say(passed("fetch-add"), "Keep the default allocator, fetch-add.");
    say(passed("fetch-add") && fell_short("windows"),
        "Without shared windows, a log has holes where ranks write unequal amounts.");
    say(passed("fetch-add") && passed("rma") && passed("progress"),
        "If a log from several hosts must have no holes, try rma; first run this on those hosts.");
    say(fell_short("rma"), "Do not use rma.");
    say(passed("fetch-add") && passed("rma") && fell_short("progress"),
        "Avoid rma: the other ranks would wait while rank 0 computes.");
    say(fell_short("shared-pointer"), "Do not use shared-pointer.");
    say(fell_short("locks"),
        "hlog cannot tell here that a log is in use: give each job its own path.");
    say(fell_short("sync"), "Call sync() only where all ranks are close to calling MPI.");
    say(fell_short("large-transfers"),
        "Keep .block_bytes and .extent_bytes at their defaults, and verify logs of over 4 GiB.");
    say(std::any_of(verdicts_.begin(), verdicts_.end(),
                    [](const auto& entry) { return entry.second == Verdict::untried; }),
        "For the untried probes, --skip the one that ended the job, or run without a launcher.");
    lines.insert(lines.end(), told_.begin(), told_.end());
    return lines;
}

int Report::conclude() {
    const std::vector<std::string> lines = advice();
    out_.print("{}", lines.empty() ? "" : "\nAdvice\n");
    for (const std::string& line : lines) {
        out_.print("  {}\n", line);
    }
    const bool defect = std::any_of(verdicts_.begin(), verdicts_.end(), [](const auto& entry) {
        return entry.second >= Verdict::failed;
    });
    out_.flush();
    return defect ? exit_defect : static_cast<int>(tool::exit_ok);
}

}  // namespace hlog::doctor

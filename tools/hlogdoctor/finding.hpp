#pragma once

/// What a probe found, and the lines by which the ranks tell the supervisor.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hlog::doctor {

enum class Verdict : std::uint8_t {
    begun,    ///< No verdict yet.
    working,  ///< Nor now. The text is the seconds that the probe may take from here.
    detail,   ///< A line to show below the probe's verdict.
    advice,   ///< A line to show at the end.
    ok,
    limited,  ///< The system lacks something, and hlog copes or refuses cleanly.
    skipped,  ///< The probe does not apply to this job.
    failed,
    aborted,
    hung,
    untried,  ///< An earlier probe ended the only job there was.
};

std::string_view to_string(Verdict verdict);

struct Finding {
    std::string probe;
    Verdict verdict = Verdict::begun;
    std::string text{};
};

/// The name under which a job reports on `MPI_Init`, before its first probe.
inline constexpr std::string_view start_probe = "start";

/// One line, with its end.
std::string encode(const Finding& finding);

/// Nothing if `line` is other output. A launcher may have put a tag in front of it.
std::optional<Finding> decode(std::string_view line);

}  // namespace hlog::doctor

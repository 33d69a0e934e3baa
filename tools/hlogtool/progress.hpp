#pragma once

#include <functional>
#include <string_view>

#include <hlog/output_file.hpp>

namespace hlog::tool {

/// Runs `work`, giving it a callback that shows its progress if standard error is a terminal.
///
/// After SIGINT, SIGTERM or SIGHUP the callback throws, so that the partial output is removed,
/// and the signal then ends the program. A second such signal ends it at once.
void with_progress(std::string_view label, const std::function<void(const Progress&)>& work);

}  // namespace hlog::tool

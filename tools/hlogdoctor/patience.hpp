#pragma once

/// How long a rank waits for a probe before it calls it hung.

#include <cstdint>
#include <functional>

#include "hlogdoctor/settings.hpp"

namespace hlog::doctor {

/// Ends this rank after `seconds`, unless this is called again first. Each rank ends itself, so
/// that none is left behind on any host.
void give_up_after(std::uint64_t seconds);

/// Collective, as `slowest`. Times `write(bytes)`, however slow the storage is: smaller writes come
/// first, and the speed of each sets the time that the next may take. The directory is emptied
/// before each.
double time_transfer(const Settings& settings, std::uint64_t bytes,
                     const std::function<void(std::uint64_t bytes)>& write);

}  // namespace hlog::doctor

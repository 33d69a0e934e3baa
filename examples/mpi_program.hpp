#pragma once

/// What hlog-slab and hlog-replay share: starting MPI, and failing on all ranks at once.

#include <mpi.h>

#include <functional>
#include <string_view>

#include <hlog/query.hpp>

namespace example {

/// The whole of a `main`. `body` gets this rank's place in `MPI_COMM_WORLD`. If it throws, one
/// message is printed and every rank returns 2.
int run_mpi_program(std::string_view name, const std::function<void(hlog::Share)>& body);

/// Runs `step`, and if it throws on any rank, raises the lowest such rank's error on all.
/// Collective; `step` must not fail on one rank while others wait for it in a collective.
void all_or_none(const std::function<void()>& step);

}  // namespace example

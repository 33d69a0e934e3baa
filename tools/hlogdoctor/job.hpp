#pragma once

/// What the probes need of `MPI_COMM_WORLD`.

#include <mpi.h>

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include <hlog/error.hpp>

#include "hlogdoctor/finding.hpp"

namespace hlog::doctor {

int rank();
int ranks();

/// Passes rank 0's finding to the supervisor.
void tell(const Finding& finding);

/// Collective. The text of the lowest rank that has one.
std::string first_text(std::string mine);

/// Collective. If `step` throws on any rank, raises `code` with the first message on all.
void together(const std::function<void()>& step, ErrorCode code = ErrorCode::io);

/// Collective, as `together`. The seconds that `step` took on the slowest rank.
double slowest(const std::function<void()>& step);

/// Collective, as `together`. Whether `step`, on the other ranks, waits for rank 0 while that
/// sleeps outside MPI. Being slow even when rank 0 is awake does not count.
bool waits_for_rank_0(const std::function<void()>& step);

/// Raises unless `result`, of the MPI function `call`, is a success.
void check_mpi(int result, const char* call);

/// Raises with `errno`'s text unless `succeeded`.
void check_system(bool succeeded, const std::string& what);

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// As `fopen`, unbuffered; raises if it fails.
Stream open_stream(const std::filesystem::path& path, const char* mode);

}  // namespace hlog::doctor

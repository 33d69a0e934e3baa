#pragma once

/// The halves of opening that the serial and the MPI library share.

#include <functional>

#include <hlog/hlog.h>
#include <hlog/reader.hpp>
#include <hlog/writer.hpp>

namespace hlog::c {

/// Runs the check of the arguments that it is given, and raises if that does on any rank.
using OnAllRanks = std::function<void(const std::function<void()>&)>;

HLOG_API hlog_status
open_writer(const char* path, const hlog_schema* schema, const hlog_options* options,
            hlog_writer** writer, const OnAllRanks& on_all_ranks,
            const std::function<RawWriter(const TableSchemas&, const Options&)>& open);

HLOG_API hlog_status open_reader(const char* path, const hlog_read_options* options,
                                 hlog_reader** reader, const OnAllRanks& on_all_ranks,
                                 const std::function<Reader(const ReadOptions&)>& open);

}  // namespace hlog::c

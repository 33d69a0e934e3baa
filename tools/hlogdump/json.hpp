#pragma once

/// Every JSON document that hlogdump prints. Each is plain ASCII. NaN and the infinities become
/// the strings "NaN", "Infinity" and "-Infinity", and a byte that is not UTF-8 becomes `\xNN`.

#include <string>
#include <vector>

#include <hlog/diff.hpp>
#include <hlog/reader.hpp>
#include <hlog/statistics.hpp>

#include "common/cell.hpp"
#include "common/output.hpp"
#include "hlogdump/binned.hpp"

namespace hlog::dump {

std::string to_json(const tool::Cell& cell);

std::string summary_json(const Reader& reader, const Query& query);
std::string to_json(const Verification& verification);
std::string to_json(const Statistics& statistics);

/// One object, which for several logs holds theirs in "files".
void write_json(const std::vector<Binned>& results, tool::Output& out);

/// `listed` holds results of the last overload.
std::string to_json(const Diff& diff, const std::vector<std::string>& listed);
std::string to_json(const HistoryDifference& difference, tool::Namer& namer);

}  // namespace hlog::dump

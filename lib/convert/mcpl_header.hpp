#pragma once

/// Between an MCPL header's strings and a log's attributes.
///
/// A log's own attributes travel as blobs with keys such as "hlog.text.title", numbers in
/// decimal, but for its seed and its provenance. Its count of finished histories travels as the
/// stat:sum value "hlog_histories", unless the value in which OpenMC or McStas states it is there
/// and agrees.

#include <mcpl.h>

#include <hlog/convert.hpp>

#include "convert/export.hpp"

namespace hlog::convert {

/// Fills in the attributes and the count of histories.
void read_mcpl_header(mcpl_file_t file, Description& description);

/// Adds the source, the comments and the blobs.
void write_mcpl_header(mcpl_outfile_t file, Export& job);

}  // namespace hlog::convert

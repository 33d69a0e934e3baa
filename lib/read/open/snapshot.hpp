#pragma once

// Carries an opened log from one process to others.

#include "read/open/source.hpp"

namespace hlog::read {

/// The catalog and the damage that `source` knows; `with_index`, also up to 64 MiB of the index.
Bytes snapshot(detail::Source& source, bool with_index);

void adopt_snapshot(format::ByteView snapshot, detail::Source& source);

/// The top of a run's index, with its bundles and marks. `take_blocks` adds them to `run`.
void put_blocks(format::Encoder& out, const Run& run, const Layout& layout);
void take_blocks(format::Decoder& in, Run& run, const Layout& layout);

}  // namespace hlog::read

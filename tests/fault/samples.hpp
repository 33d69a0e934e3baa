#pragma once

#include <string>
#include <vector>

#include "fault/content.hpp"

namespace hlog::test {

/// A small log of two writers, with empty and unnamed histories, two batches and a block of
/// several frames. All of it is synced.
struct Sample {
    std::string name;
    Bytes bytes;
    Content content;  ///< What was appended and not rolled back.
    bool closed = false;
    bool rolled_back = false;
};

/// A closed log, an unclosed one, one that was resumed and closed, and one rolled back and killed.
/// Then the first two again, compressed, and the first with two tables.
std::vector<Sample> samples();

/// A reader on a copy of `bytes`.
Reader reader_of(const Bytes& bytes, OnDamage on_damage = OnDamage::raise);

}  // namespace hlog::test

#pragma once

/// The commands that make a log from logs. Each returns its exit code.

#include <string>
#include <vector>

#include <hlog/merge.hpp>

#include "common/selection.hpp"

namespace hlog::tool {

struct FilterCall {
    std::string input;
    std::string output;
    Selection selection;
    FilterOptions options;
};

struct MergeCall {
    std::string output;
    std::vector<std::string> inputs;
    MergeOptions options;
};

/// Prints a line that says what a new file holds.
void print_counts(const std::string& path, const Counts& counts);

int run_filter(FilterCall call);
int run_merge(MergeCall call);
int run_recover(const std::string& path);

}  // namespace hlog::tool

#pragma once

/// The commands between logs and other formats. Each returns its exit code.

#include <string>
#include <vector>

#include <hlog/convert.hpp>

#include "common/selection.hpp"

namespace hlog::tool {

struct ImportCall {
    std::string input;
    std::string output;
    std::vector<std::string> units;  ///< As typed: "E=eV".
    convert::ImportOptions options;
};

struct ExportCall {
    std::string input;
    std::string output;
    Selection selection;
    std::vector<std::string> mapping;  ///< As typed: "ekin=E".
    bool salvage = false;
    convert::ExportOptions options;
};

int run_import(ImportCall call);
int run_export(ExportCall call);

}  // namespace hlog::tool

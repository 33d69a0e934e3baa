#pragma once

#include <string>

#include <hlog/options.hpp>

#include "common/cli.hpp"

namespace example {

/// Adds --allocator, --compress, --precision and --replace, and returns the last.
inline CLI::Option* add_writer_flags(CLI::App& app, hlog::Options& options) {
    hlog::tool::add_text(
        app, "--allocator", "A",
        [&options](const std::string& name) { options.allocator = hlog::parse_allocator(name); },
        "How ranks claim space: fetch-add (the default), rma or shared-pointer");
    hlog::tool::add_storage_flags(app, options);
    return app.add_flag_callback(
        "--replace", [&options] { options.mode = hlog::Mode::replace; },
        "Take the place of an existing OUT");
}

}  // namespace example

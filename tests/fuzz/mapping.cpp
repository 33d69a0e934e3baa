// Any lines "name=source" as the mapping of an export: either a named error, or a file that
// imports.

#include <array>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>

#include <hlog/convert.hpp>

#include "io/scratch.hpp"

namespace {

const hlog::io::ScratchDirectory scratch;

hlog::Reader make_log() {
    using hlog::Type;
    const hlog::Schema schema(
        {{.name = "r", .shape = {3}, .unit = "mm"},
         {.name = "u", .shape = {3}},
         {.name = "E"},
         {.name = "wgt"},
         {.name = "particle", .type = Type::int64},
         {.name = "kind", .type = Type::int64, .enumerators = {{"gamma", 0}, {"other", 1}}},
         {.name = "name", .type = Type::text, .size = 8}});
    struct Row {
        std::array<double, 8> reals;
        std::array<std::int64_t, 2> numbers;
        std::array<char, 8> name;
    };
    const std::array<Row, 2> rows{
        {{{1, 2, 3, 0, 0, 1, 5, 1}, {0, 0}, {"e-"}}, {{1, 2, 3, 1, 0, 0, 5, 1}, {1, 1}, {"n"}}}};
    hlog::RawWriter log(scratch / "log", schema, {.sync_on_close = false});
    log.append_each(rows.data(), rows.size());
    log.close();
    return hlog::Reader(scratch / "log");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const hlog::Reader log = make_log();
    hlog::convert::ExportOptions options{.force = true};
    std::istringstream lines(std::string(data, data + size));
    for (std::string name, source; std::getline(lines, name, '=') && std::getline(lines, source);) {
        options.mapping[name] = source;
    }
    try {
        hlog::convert::export_file(log, scratch / "out.IAEAphsp", options);
    } catch (const hlog::Error&) {
        return 0;
    }
    hlog::convert::import_file(scratch / "out.IAEAphsp", scratch / "back", {.force = true});
    return 0;
}

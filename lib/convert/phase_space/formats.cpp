#include "convert/phase_space/formats.hpp"

#include <algorithm>
#include <fstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "convert/support.hpp"
#include "convert/text.hpp"

namespace hlog::convert::phase_space {

namespace {

namespace fs = std::filesystem;

struct Endings {
    std::string_view data;
    std::string_view header;
};

constexpr Endings iaea_endings{".IAEAphsp", ".IAEAheader"};
constexpr Endings topas_endings{".phsp", ".header"};

std::optional<Files> pair_names(const fs::path& path, const Endings& endings) {
    const std::string ending = lower_case(path.extension().string());
    if (ending == lower_case(endings.data)) {
        return Files{path, fs::path(path).replace_extension(endings.header)};
    }
    if (ending == lower_case(endings.header)) {
        return Files{fs::path(path).replace_extension(endings.data), path};
    }
    return std::nullopt;
}

/// The file that is called `wanted`, but perhaps for the case of its ending.
fs::path other_half(const fs::path& wanted, const fs::path& given) {
    std::error_code ignored;
    if (fs::exists(wanted, ignored)) {
        return wanted;
    }
    for (const fs::directory_entry& entry :
         fs::directory_iterator(wanted.parent_path() / ".", ignored)) {
        const fs::path& path = entry.path();
        if (path.stem() == wanted.stem() &&
            lower_case(path.extension().string()) == lower_case(wanted.extension().string())) {
            return wanted.parent_path() / path.filename();
        }
    }
    raise(ErrorCode::not_found, given.string(), " is half of a phase space, and needs ",
          wanted.string(), " beside it");
}

std::unique_ptr<std::istream> stream_of(const fs::path& path) {
    input_bytes(path);
    return std::make_unique<std::ifstream>(path, std::ios::binary);
}

std::unique_ptr<Source> source_of(Input data, const std::vector<std::string>& header) {
    const auto has_line = [&](std::string_view start) {
        return std::ranges::any_of(
            header, [&](const std::string& line) { return lower_case(line).starts_with(start); });
    };
    if (has_line("$record_contents")) {
        return iaea_source(std::move(data), header);
    }
    if (has_line("topas ") || has_line("columns of data") || has_line("byte order of each")) {
        return topas_source(std::move(data), header);
    }
    refuse_content(header.empty()
                       ? "its header is empty"
                       : "its header has neither IAEA's $RECORD_CONTENTS nor TOPAS's title");
}

}  // namespace

std::optional<Files> iaea_names(const fs::path& path) {
    return pair_names(path, iaea_endings);
}

std::optional<Files> files_of(const fs::path& path) {
    input_bytes(path);
    const std::string start = first_bytes(path);
    if (start.starts_with("MODE") && start[4] >= '0' && start[4] <= '3') {
        return Files{path};
    }
    // People call any phase space .phsp.
    for (const char* magic : {"MCPL0", "\x93NUMPY", "\x89HDF\r", "\x89HLOG"}) {
        if (start.starts_with(magic)) {
            return std::nullopt;
        }
    }
    for (const Endings& endings : {iaea_endings, topas_endings}) {
        if (const std::optional<Files> names = pair_names(path, endings)) {
            return Files{other_half(names->data, path), other_half(names->header, path)};
        }
    }
    return std::nullopt;
}

std::unique_ptr<Table> open_streams(std::unique_ptr<std::istream> data,
                                    std::unique_ptr<std::istream> header, const Files& names,
                                    std::optional<std::uint64_t> histories) {
    std::optional<std::vector<std::string>> lines;
    if (header) {
        lines = with_context(names.header.string(),
                             [&] { return header_lines(Input(std::move(header))); });
    }
    return with_context(names.data.string(), [&] {
        Input input(std::move(data));
        return table_of(
            lines ? source_of(std::move(input), *lines) : egsnrc_source(std::move(input)),
            names.data.string(), histories);
    });
}

std::unique_ptr<Table> open(const Files& files, std::optional<std::uint64_t> histories) {
    return open_streams(stream_of(files.data),
                        files.header.empty() ? nullptr : stream_of(files.header), files, histories);
}

}  // namespace hlog::convert::phase_space

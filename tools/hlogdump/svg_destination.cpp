// Which files --svg may write.

#include <cctype>
#include <fstream>

#include <fmt/format.h>

#include <hlog/error.hpp>

#include "hlogdump/plot.hpp"

namespace hlog::dump {

namespace {

bool holds_other_data(const std::filesystem::path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) || std::filesystem::is_empty(path)) {
        return false;
    }
    std::string start(4, '\0');
    std::ifstream(path).read(start.data(), 4);
    return start != "<svg";
}

/// Goes by a list, since what follows the dot in a name such as "flux_0.5MeV" promises nothing.
bool names_other_format(const std::filesystem::path& path) {
    constexpr std::string_view others =
        " .png .jpg .jpeg .gif .bmp .tif .tiff .webp .avif .heic .ico .ppm .pgm .pdf .ps .eps .emf"
        " .wmf .pgf .tex .svgz .gz .bz2 .xz .zst .zip .csv .tsv .json .jsonl .npy .npz .h5 .hdf5"
        " .parquet .root .mcpl .hlog .docx .xlsx .pptx ";
    std::string extension = path.extension().string();
    for (char& letter : extension) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return others.find(" " + extension + " ") != std::string_view::npos;
}

}  // namespace

void check_svg_destination(const std::filesystem::path& path) {
    if (holds_other_data(path)) {
        throw Error(ErrorCode::exists, path.string() +
                                           " exists and is not a plot of hlogdump's; give --svg "
                                           "another name, or remove the file");
    }
    if (names_other_format(path)) {
        throw Error(ErrorCode::invalid_argument,
                    fmt::format("--svg writes only SVG, but {} ends in {}; name it {}",
                                path.string(), path.extension().string(),
                                std::filesystem::path(path).replace_extension(".svg").string()));
    }
}

}  // namespace hlog::dump

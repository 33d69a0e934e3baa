#include <algorithm>
#include <cctype>
#include <cmath>
#include <fstream>

#include <hlog/error.hpp>
#include <hlog/output_file.hpp>

#include "common/output.hpp"
#include "common/text.hpp"
#include "hlogdump/plot.hpp"

namespace hlog::dump {

namespace {

constexpr double page_width = 800;
constexpr double left = 96;
constexpr double right = 760;
constexpr double top = 48;
constexpr double bottom = 432;
constexpr double notes_top = bottom + 76;
constexpr double line_height = 17;
constexpr double fewest_letters = 6;  ///< In a bar's name.
constexpr double most_letters = 14;

struct Tick {
    double value;
    std::string label;  ///< As XML. Empty for a minor tick.
};

std::string xml(const std::string& text, std::size_t width) {
    std::string escaped;
    for (const char c : tool::shortened(text, width)) {
        if (c == '<' || c == '>' || c == '&') {
            escaped += fmt::format("&#{};", static_cast<int>(c));
        } else {
            escaped += c;
        }
    }
    return escaped;
}

/// At multiples of 1, 2 or 5 times a power of ten.
std::vector<Tick> linear_ticks(const Axis& axis) {
    const double rough = axis.high / 8 - axis.low / 8;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double ratio = rough / power;
    const double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    if (!std::isnormal(step)) {
        return {};
    }
    const double largest = std::max(std::abs(axis.low), std::abs(axis.high));
    const int digits = std::clamp(static_cast<int>(std::log10(largest / step)) + 2, 5, 17);
    const int every = digits > 10 ? 3 : 1;  // Long labels need the room.
    std::vector<Tick> ticks;
    for (int at = 0; at <= 8; ++at) {
        const double value = (std::ceil(axis.low / step - 1e-9) + at) * step;
        if (value - axis.high <= step * 1e-9) {
            ticks.push_back({value, at % every == 0 ? fmt::format("{:.{}g}", value, digits) : ""});
        }
    }
    return ticks;
}

std::vector<Tick> ticks_of(const Axis& axis) {
    if (!axis.logarithmic || axis.high / axis.low < 20) {
        return linear_ticks(axis);
    }
    const int first = static_cast<int>(std::floor(std::log10(axis.low)));
    const int last = static_cast<int>(std::ceil(std::log10(axis.high)));
    const int every = (last - first) / 13 + 1;
    std::vector<Tick> ticks;
    for (int exponent = first; exponent <= last; ++exponent) {
        for (int digit = 1; digit <= (every == 1 ? 9 : 1); ++digit) {
            const double value = digit * std::pow(10, exponent);
            if (value >= axis.low && value <= axis.high) {
                const std::string label =
                    fmt::format(R"(10<tspan dy="-6" font-size="10">{}{}</tspan>)",
                                exponent < 0 ? "&#8722;" : "", std::abs(exponent));
                ticks.push_back({value, digit == 1 && exponent % every == 0 ? label : ""});
            }
        }
    }
    return ticks;
}

class Drawing {
public:
    Drawing(const Plot& plot, tool::Output& out) : plot_(plot), out_(out) {}

    void draw() {
        const double height = notes_top + line_height * static_cast<double>(plot_.notes.size());
        out_.print(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" )"
                   R"(viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="13">)"
                   "\n<title>{2}</title>\n"
                   R"(<rect width="100%" height="100%" fill="white"/>)"
                   "\n",
                   page_width, height, xml(plot_.title, 200));
        draw_bars();
        draw_axes();
        text(left, top - 16, R"(font-size="16" font-weight="bold")", xml(plot_.title, 64));
        for (std::size_t at = 0; at < plot_.notes.size(); ++at) {
            text(left, notes_top + line_height * static_cast<double>(at),
                 R"(font-size="12" fill="#555")", xml(plot_.notes[at], 104));
        }
        out_.print("</svg>\n");
    }

private:
    [[nodiscard]] double x(double value) const {
        return std::lerp(left, right, plot_.x.fraction(value));
    }
    [[nodiscard]] double y(double value) const {
        return std::lerp(bottom, top, plot_.y.fraction(value));
    }

    void text(double at_x, double at_y, std::string_view style, std::string_view content) {
        out_.print("<text x=\"{:.2f}\" y=\"{:.2f}\" {}>{}</text>\n", at_x, at_y, style, content);
    }

    void path(std::string_view style, std::string_view steps) {
        out_.print("<path {} d=\"{}\"/>\n", style, steps);
    }

    void draw_bars() {
        std::string grid;
        for (const Tick& tick : ticks_of(plot_.y)) {
            grid +=
                tick.label.empty() ? "" : fmt::format("M{} {:.2f}H{}", left, y(tick.value), right);
        }
        path(R"(stroke="#e4e4e4")", grid);

        std::string outline = fmt::format("M{} {:.2f}", left, y(0));
        std::string errors;
        for (const Plot::Bar& bar : plot_.bars) {
            outline += fmt::format("V{:.2f}H{:.2f}", y(bar.value), x(bar.high));
            if (bar.error && *bar.error > 0) {
                const double cap = std::min(3.0, (x(bar.high) - x(bar.low)) / 4);
                errors +=
                    fmt::format("M{0:.2f} {1:.2f}h{3:.2f}m-{4:.2f} 0V{2:.2f}m-{4:.2f} 0h{3:.2f}",
                                (x(bar.low) + x(bar.high)) / 2 - cap, y(bar.value - *bar.error),
                                y(bar.value + *bar.error), 2 * cap, cap);
            }
        }
        path(R"(id="bins" fill="#cfe0f1" stroke="#1f5a96" stroke-width="1.5")",
             outline + fmt::format("V{:.2f}", y(0)));
        if (!errors.empty()) {
            path(R"(id="errors" fill="none" stroke="black")", errors);
        }
    }

    [[nodiscard]] std::vector<Tick> x_ticks() const {
        // A name may take the room up to the nearest other name.
        std::vector<Tick> ticks;
        double room = plot_.x.high - plot_.x.low;
        for (const Plot::Bar& bar : plot_.bars) {
            if (bar.name) {
                room = ticks.empty() ? room : std::min(room, bar.low + 0.5 - ticks.back().value);
                ticks.push_back({bar.low + 0.5, *bar.name});
            }
        }
        const double letters = 80 * room / (plot_.x.high - plot_.x.low);
        if (ticks.empty() || letters < fewest_letters) {
            return ticks_of(plot_.x);
        }
        for (Tick& tick : ticks) {
            tick.label = xml(tick.label, static_cast<std::size_t>(std::min(letters, most_letters)));
        }
        return ticks;
    }

    void draw_axes() {
        std::string frame = fmt::format("M{} {}H{}V{}H{}Z", left, top, right, bottom, left);
        for (const Tick& tick : x_ticks()) {
            frame +=
                fmt::format("M{:.2f} {}v{}", x(tick.value), bottom, tick.label.empty() ? 3 : 6);
            if (!tick.label.empty()) {
                text(x(tick.value), bottom + 23, R"(text-anchor="middle")", tick.label);
            }
        }
        for (const Tick& tick : ticks_of(plot_.y)) {
            frame += fmt::format("M{} {:.2f}h-{}", left, y(tick.value), tick.label.empty() ? 3 : 6);
            if (!tick.label.empty()) {
                text(left - 10, y(tick.value) + 4, R"(text-anchor="end")", tick.label);
            }
        }
        path(R"(fill="none" stroke="black")", frame);
        text((left + right) / 2, bottom + 48, R"(text-anchor="middle" font-size="15")",
             xml(plot_.x.label, 76));
        text(-(top + bottom) / 2, 24,
             R"svg(text-anchor="middle" font-size="15" transform="rotate(-90)")svg",
             xml(plot_.y.label, 52));
    }

    const Plot& plot_;
    tool::Output& out_;
};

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

double Axis::fraction(double value) const {
    // Halves, because the difference of two doubles can overflow.
    const auto scaled = [this](double at) { return logarithmic ? std::log(at) : at / 2; };
    const double part = (scaled(value) - scaled(low)) / (scaled(high) - scaled(low));
    return part > 0 ? std::min(part, 1.0) : 0;
}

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

void write_svg(const Plot& plot, const std::filesystem::path& path) {
    OutputFile file(path, true);
    tool::Output out(file.path());
    Drawing(plot, out).draw();
    out.close();
    file.commit();
}

}  // namespace hlog::dump

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <hlog/error.hpp>
#include <hlog/output_file.hpp>

#include "common/output.hpp"
#include "common/text.hpp"
#include "hlogdump/plot.hpp"

namespace hlog::dump {

namespace {

constexpr double page_width = 800;
constexpr double page_margin = 24;
constexpr double frame_height = 400;
constexpr double letter_width = 8.3;  ///< Of a digit in a tick's label, in a wide font.
constexpr double line_height = 18;
constexpr double bar_width = 18;  ///< Of the colour bar.
constexpr int colour_steps = 128;

using Lines = std::vector<std::string>;

std::string xml(std::string_view text) {
    std::string escaped;
    for (const char c : text) {
        if (c == '<' || c == '>' || c == '&') {
            escaped += fmt::format("&#{};", static_cast<int>(c));
        } else {
            escaped += c;
        }
    }
    return escaped;
}

std::string xml(const Tick& tick) {
    const auto with_minus = [](const std::string& text) {
        return text.starts_with('-') ? "&#8722;" + xml(text.substr(1)) : xml(text);
    };
    return with_minus(tick.label) +
           (tick.exponent ? fmt::format(R"(<tspan dy="-6" font-size="10">{}</tspan>)",
                                        with_minus(std::to_string(*tick.exponent)))
                          : "");
}

/// Breaks at blanks where it can. The last of `most` lines is cut.
Lines wrapped(std::string text, double letters, std::size_t most) {
    const auto width = static_cast<std::size_t>(letters);
    Lines lines;
    while (tool::display_width(text) > width && lines.size() + 1 < most) {
        std::size_t end = tool::shortened(text, width).size() - 3;  // Less the dots.
        const std::size_t blank = text.rfind(' ', end);
        end = blank != std::string::npos && blank > end / 3 ? blank : end;
        lines.push_back(text.substr(0, end));
        text.erase(0, end == blank ? end + 1 : end);
    }
    lines.push_back(tool::shortened(text, width));
    return lines;
}

double height_of(const Lines& lines) {
    return line_height * static_cast<double>(lines.size());
}

double width_of(const std::vector<Tick>& ticks) {
    std::size_t letters = 0;
    for (const Tick& tick : ticks) {
        letters = std::max(letters, tool::display_width(tick.label) + (tick.exponent ? 2 : 0));
    }
    return letter_width * static_cast<double>(letters);
}

/// Colours that stay apart for the colour-blind (Okabe and Ito's), and then dashes.
std::string series_colour(std::size_t series) {
    constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                 "#e69f00", "#56b4e9", "#000000", "#999999"};
    return colours[series % colours.size()];
}

std::string series_style(std::size_t series) {
    constexpr std::array<const char*, Plot::most_series / 8> dashes{"none", "7 3", "2 2",
                                                                    "8 3 2 3"};
    return fmt::format(R"(stroke="{}" stroke-width="1.5" stroke-dasharray="{}")",
                       series_colour(series), dashes[series / 8]);
}

/// From dark violet to yellow, as viridis runs; or from blue through grey to red.
std::string map_colour(int step, bool diverging) {
    using Stops = std::array<std::array<double, 3>, 5>;
    constexpr Stops rising{
        {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
    constexpr Stops two_sided{
        {{20, 60, 140}, {100, 155, 210}, {228, 228, 228}, {230, 130, 100}, {150, 15, 35}}};
    const Stops& stops = diverging ? two_sided : rising;
    const double place = 4 * (step + 0.5) / colour_steps;
    const auto stop = static_cast<std::size_t>(place);
    std::string colour = "#";
    for (std::size_t part = 0; part < 3; ++part) {
        colour +=
            fmt::format("{:02x}", std::lround(std::lerp(stops[stop][part], stops[stop + 1][part],
                                                        place - std::floor(place))));
    }
    return colour;
}

/// Lays a plot out from the top down: title, frame, the label of x, legend and notes.
class Drawing {
public:
    Drawing(const Plot& plot, tool::Output& out) : plot_(plot), out_(out) {}

    void draw() {
        const Lines title = wrapped(plot_.title, 72, 3);
        place_frame(page_margin + 4 + 20 * static_cast<double>(title.size()));
        for (std::size_t at = 0; at < title.size(); ++at) {
            text(page_width / 2, page_margin + 8 + 20 * static_cast<double>(at),
                 R"(text-anchor="middle" font-size="16" font-weight="bold")", xml(title[at]));
        }
        if (plot_.colours) {
            draw_map(*plot_.colours);
            draw_colour_bar(*plot_.colours);
        } else {
            draw_grid();
            for (std::size_t series = 0; series < plot_.series.size(); ++series) {
                draw_series(series);
            }
        }
        draw_axes();
        draw_legend();
        for (const std::string& note : plot_.notes) {
            for (const std::string& line : wrapped(note, 114, 3)) {
                text(page_margin, next_line(), R"(font-size="12" fill="#555")", xml(line));
            }
        }
        out_.print(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1:.0f}" )"
                   R"(viewBox="0 0 {0} {1:.0f}" font-family="sans-serif" font-size="13">)"
                   "\n<title>{2}</title>\n"
                   R"(<rect width="100%" height="100%" fill="white"/>)"
                   "\n{3}</svg>\n",
                   page_width, cursor_ + 16, xml(tool::shortened(plot_.title, 200)), body_);
    }

private:
    [[nodiscard]] double x(double value) const {
        return std::lerp(left_, right_, plot_.x.fraction(value));
    }
    [[nodiscard]] double y(double value) const {
        return std::lerp(bottom_, top_, plot_.y.fraction(value));
    }

    [[nodiscard]] std::vector<Tick> upright_ticks(const Scale& scale) const {
        return ticks_of(scale, (bottom_ - top_) / letter_width, true);
    }

    static Lines upright_label(const Scale& scale) { return wrapped(scale.label, 50, 3); }

    /// What the ticks and the label of an upright scale take beside it.
    [[nodiscard]] double breadth(const Scale& scale) const {
        return 20 + width_of(upright_ticks(scale)) + height_of(upright_label(scale));
    }

    void place_frame(double top) {
        top_ = top;
        bottom_ = top + frame_height;
        left_ = std::round(page_margin + breadth(plot_.y));
        right_ = std::round(page_width - page_margin -
                            (plot_.colours ? 2 * bar_width + breadth(*plot_.colours) : 16));
        const double aspect = (plot_.x.high - plot_.x.low) / (plot_.y.high - plot_.y.low);
        if (plot_.to_scale && aspect > 0.5 && aspect < 2) {
            const double width = std::min(right_ - left_, 1.25 * frame_height * aspect);
            left_ = std::round((left_ + right_ - width) / 2);
            right_ = left_ + width;
            bottom_ = top + width / aspect;
        }
    }

    double next_line() { return cursor_ += line_height; }

    void text(double at_x, double at_y, std::string_view style, std::string_view content) {
        body_ += fmt::format("<text x=\"{:.2f}\" y=\"{:.2f}\" {}>{}</text>\n", at_x, at_y, style,
                             content);
    }

    void path(std::string_view style, std::string_view steps) {
        if (!steps.empty()) {
            body_ += fmt::format("<path {} d=\"{}\"/>\n", style, steps);
        }
    }

    static std::string box(double left, double top, double right, double bottom) {
        return fmt::format("M{0:.2f} {1:.2f}H{2:.2f}V{3:.2f}H{0:.2f}Z", left, top, right, bottom);
    }

    void draw_grid() {
        std::string grid;
        for (const Tick& tick : upright_ticks(plot_.y)) {
            grid += tick.label.empty() ? ""
                                       : fmt::format("M{} {:.2f}H{}", left_, y(tick.value), right_);
        }
        path(R"(stroke="#e4e4e4")", grid);
    }

    void draw_series(std::size_t series) {
        const std::vector<Estimate>& bins = plot_.series[series].bins;
        const bool alone = plot_.series.size() == 1;
        // The error bars of several logs stand side by side.
        const double share =
            (static_cast<double>(series) + 1) / (static_cast<double>(plot_.series.size()) + 1);
        std::string outline = fmt::format("M{} {:.2f}", left_, y(0));
        std::string errors;
        for (std::size_t bin = 0; bin < bins.size(); ++bin) {
            const double low = x(plot_.x.edges[bin]);
            const double high = x(plot_.x.edges[bin + 1]);
            const double value = bins[bin].value.value_or(0);
            const double error = bins[bin].error.value_or(0);
            outline += fmt::format("V{:.2f}H{:.2f}", y(value), high);
            if (error > 0 && (value > 0 || !plot_.y.logarithmic)) {
                const double cap = std::min(3.0, (high - low) * std::min(share, 1 - share) / 2);
                errors +=
                    fmt::format("M{0:.2f} {1:.2f}h{3:.2f}m-{4:.2f} 0V{2:.2f}m-{4:.2f} 0h{3:.2f}",
                                std::lerp(low, high, share) - cap, y(value - error),
                                y(value + error), 2 * cap, cap);
            }
        }
        const std::string id = series == 0 ? "" : std::to_string(series + 1);
        path(fmt::format(R"(id="bins{}" fill="{}" {})", id, alone ? "#cfe2f1" : "none",
                         series_style(series)),
             outline + fmt::format("V{:.2f}", y(0)));
        // Among narrow bins they become a pale band, which leaves the outline in view.
        const double room = (right_ - left_) / static_cast<double>(bins.size() + 1);
        path(fmt::format(R"(id="errors{}" fill="none" stroke="{}" stroke-opacity="{}")", id,
                         alone ? "black" : series_colour(series), room < 4 ? 0.3 : 1),
             errors);
    }

    /// A path for each colour, in which neighbours along y are one box.
    void draw_map(const Scale& colours) {
        const std::vector<Estimate>& bins = plot_.series[0].bins;
        const auto step_of = [&](std::size_t index) {
            const double value = bins[index].value.value_or(0);
            return bins[index].empty || (colours.logarithmic && value <= 0)
                       ? -1
                       : std::min(static_cast<int>(colours.fraction(value) * colour_steps),
                                  colour_steps - 1);
        };
        std::map<int, std::string> boxes;
        const std::size_t rows = plot_.y.edges.size() - 1;
        for (std::size_t index = 0; index < bins.size();) {
            const std::size_t column = index / rows;
            const double bottom = y(plot_.y.edges[index % rows]);
            const int step = step_of(index);
            while (++index % rows != 0 && step_of(index) == step) {
            }
            if (step >= 0) {
                boxes[step] +=
                    box(x(plot_.x.edges[column]), y(plot_.y.edges[index - column * rows]),
                        x(plot_.x.edges[column + 1]), bottom);
            }
        }
        for (const auto& [step, steps] : boxes) {
            fill("cells", step, steps);
        }
    }

    void fill(std::string_view kind, int step, std::string_view steps) {
        const bool diverging = plot_.colours && plot_.colours->low < 0 && plot_.colours->high > 0;
        path(fmt::format(R"(class="{}" fill="{}" shape-rendering="crispEdges")", kind,
                         map_colour(step, diverging)),
             steps);
    }

    void draw_colour_bar(const Scale& colours) {
        const double left = right_ + bar_width;
        const double right = left + bar_width;
        for (int step = 0; step < colour_steps; ++step) {
            const double bottom =
                std::lerp(bottom_, top_, static_cast<double>(step) / colour_steps);
            fill("key", step, box(left, top_, right, bottom));
        }
        path(R"(fill="none" stroke="black")",
             box(left, top_, right, bottom_) + draw_upright(colours, right, 1));
    }

    /// Writes the labels of a scale at `edge`, on its left or right (`side` -1 or 1). Returns the
    /// steps that draw its ticks.
    std::string draw_upright(const Scale& scale, double edge, int side) {
        const std::vector<Tick> ticks = upright_ticks(scale);
        std::string marks;
        for (const Tick& tick : ticks) {
            const double at = std::lerp(bottom_, top_, scale.fraction(tick.value));
            marks +=
                fmt::format("M{:.2f} {:.2f}h{}", edge, at, side * (tick.label.empty() ? 3 : 6));
            if (!tick.label.empty()) {
                text(edge + side * 10, at + 4,
                     side < 0 ? R"(text-anchor="end")" : R"(text-anchor="start")", xml(tick));
            }
        }
        const Lines label = upright_label(scale);
        double at = edge + side * (20 + width_of(ticks)) - (side < 0 ? height_of(label) : 0) - 4;
        for (const std::string& line : label) {
            text(-(top_ + bottom_) / 2, at += line_height,
                 R"svg(text-anchor="middle" font-size="14" transform="rotate(-90)")svg", xml(line));
        }
        return marks;
    }

    void draw_axes() {
        std::string frame = box(left_, top_, right_, bottom_) + draw_upright(plot_.y, left_, -1);
        for (const Tick& tick : ticks_of(plot_.x, (right_ - left_) / letter_width, false)) {
            frame += fmt::format("M{:.2f} {:.2f}v{}", x(tick.value), bottom_,
                                 tick.label.empty() ? 3 : 6);
            if (!tick.label.empty()) {
                text(x(tick.value), bottom_ + 23, R"(text-anchor="middle")", xml(tick));
            }
        }
        path(R"(fill="none" stroke="black")", frame);
        cursor_ = bottom_ + 30;
        for (const std::string& line : wrapped(plot_.x.label, 76, 3)) {
            text((left_ + right_) / 2, next_line(), R"(text-anchor="middle" font-size="14")",
                 xml(line));
        }
        cursor_ += 8;
    }

    /// Under the frame, where it covers no data.
    void draw_legend() {
        constexpr std::size_t sample = 7;  // The letters that a line and its gaps take.
        constexpr std::size_t across = 90;
        std::size_t letters = 0;
        for (const Plot::Series& series : plot_.series) {
            letters = std::max(letters, tool::display_width(series.name));
        }
        if (letters == 0) {
            return;
        }
        letters = std::min(letters + sample, across);
        const std::size_t columns = std::min(across / letters, plot_.series.size());
        const double width = letter_width * static_cast<double>(letters);
        const double start = (page_width - width * static_cast<double>(columns)) / 2;
        for (std::size_t at = 0; at < plot_.series.size(); ++at) {
            const double line = at % columns == 0 ? next_line() : cursor_;
            const double left = start + width * static_cast<double>(at % columns);
            path(series_style(at), fmt::format("M{:.2f} {:.2f}h30", left, line - 4));
            text(left + 38, line, R"(class="legend")",
                 xml(tool::shortened(plot_.series[at].name, across - sample)));
        }
        cursor_ += 8;
    }

    const Plot& plot_;
    tool::Output& out_;
    std::string body_;  ///< Held back, since the page's height is known only at the end.
    double left_ = 0;
    double right_ = 0;
    double top_ = 0;
    double bottom_ = 0;
    double cursor_ = 0;  ///< The last line of text under the frame.
};

}  // namespace

void write_svg(const Plot& plot, const std::filesystem::path& path) {
    OutputFile file(path, true);
    tool::Output out(file.path());
    Drawing(plot, out).draw();
    out.close();
    file.commit();
}

}  // namespace hlog::dump

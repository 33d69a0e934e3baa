"""The writers' speeds as an SVG bar chart."""

import math
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from cases import PEERS
from results import Case, Results, write_speed, write_speeds

PANELS = {"real-disk": "To the disk", "real-page-cache": "To the page cache"}
LABEL_WIDTH, PANEL_WIDTH, BAR_WIDTH, TOP, ROW = 150, 370, 310, 76, 25
INK, FAINT = "#1f2328", "#d8dee4"


def add(parent: Element, tag: str, text: str | None = None, **attributes: str | float) -> None:
    SubElement(parent, tag, {
        name.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
        for name, value in attributes.items()
    }).text = text


def colour(writer: str) -> str:
    if writer.startswith("hlog"):
        return "#d9590b"
    return "#6b9bd1" if writer in PEERS else "#a8b1ba"


def draw_panel(svg: Element, left: float, title: str, case: Case, order: list[str]) -> None:
    fastest = max(write_speeds(samples)[-1] for samples in case.values())
    step = math.ceil(fastest / 6)
    end = step * math.ceil(fastest / step)
    scale, bottom = BAR_WIDTH / end, TOP + ROW * len(order)
    add(svg, "text", f"{title}, GB/s", x=left, y=TOP - 10, font_weight="bold")
    for tick in range(0, end + 1, step):
        x = left + tick * scale
        add(svg, "line", x1=x, x2=x, y1=TOP, y2=bottom, stroke=FAINT)
        add(svg, "text", str(tick), x=x, y=bottom + 16, text_anchor="middle")
    for row, writer in enumerate(order):
        if writer not in case:
            continue
        speeds, speed = write_speeds(case[writer]), write_speed(case[writer])
        y, high = TOP + ROW * (row + 0.5), left + speeds[-1] * scale
        add(svg, "rect", x=left, y=y - 9, width=speed * scale, height=18, fill=colour(writer))
        add(svg, "line", x1=left + speeds[0] * scale, x2=high, y1=y, y2=y, stroke=INK)
        add(svg, "text", f"{speed:.1f}", x=high + 6, y=y + 4)


def chart(results: Results) -> str:
    first = results["cases"]["real-disk"]
    order = sorted(first, key=lambda writer: -write_speed(first[writer]))
    width, height = LABEL_WIDTH + PANEL_WIDTH * len(PANELS), TOP + ROW * len(order) + 30
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif",
                          "font-size": "13", "fill": INK, "viewBox": f"0 0 {width} {height}",
                          "width": str(width), "height": str(height)})
    add(svg, "rect", width=width, height=height, fill="white")
    add(svg, "text", "Writing real histories from 2 ranks, open to close",
        x=12, y=22, font_size=15, font_weight="bold")
    add(svg, "text", f"Bars: the median of {len(first['hlog']['write_seconds'])} rounds. "
        "Lines: slowest to fastest. Grey: raw bytes, no format. Blue: other libraries.", x=12, y=41)
    for row, writer in enumerate(order):
        add(svg, "text", writer, x=LABEL_WIDTH - 8, y=TOP + ROW * (row + 0.5) + 4,
            text_anchor="end", font_weight="bold" if writer == "hlog" else "normal")
    for place, (name, title) in enumerate(PANELS.items()):
        draw_panel(svg, LABEL_WIDTH + place * PANEL_WIDTH, title, results["cases"][name], order)
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"

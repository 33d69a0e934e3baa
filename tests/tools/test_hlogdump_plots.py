"""The titles, overlays and maps of --svg."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

import logs
from logs import dump_json


@pytest.fixture
def draw(tmp_path):
    def result_and_plot(*arguments):
        result = dump_json(*arguments, "--svg", tmp_path / "a.svg")
        root = ElementTree.parse(tmp_path / "a.svg").getroot()
        assert not re.search("nan|inf", " ".join(str(node.attrib) for node in root.iter()))
        return result, root
    return result_and_plot


def words(root):
    return " ".join("".join(node.itertext()) for node in root.findall("{*}text"))


def boxes(path):
    return [tuple(map(float, box))
            for box in re.findall(r"M(\S+) ([\d.]+)H([\d.]+)V([\d.]+)", path.get("d"))]


def test_a_long_title_is_wrapped_whole_and_stays_text(draw, tracks):
    title = "Leakage <b> & dose behind the shield, " * 4 + "end"
    _, root = draw(tracks.path, "--hist", "E", "--title", title, "--y-label", "<flux>")
    assert title in words(root) and "<flux>" in words(root)
    assert max(len(node.text) for node in root.findall("*[@font-weight='bold']")) < 80


def test_an_overlay_draws_its_logs_on_one_scale(draw, tracks, tmp_path):
    other = tracks.rewrite(tmp_path / "b.hlog", tracks.records[tracks.records["E"] > 100])
    result, root = draw(tracks.path, other, "--hist", "E", "--log", "--legend", "all",
                        "--legend", "fast")
    assert [node.text for node in root.findall("*[@class='legend']")] == ["all", "fast"]
    paths = [root.find(f"*[@id='{name}']") for name in ("bins", "bins2")]
    assert paths[0].get("stroke") != paths[1].get("stroke")
    steps = np.array([re.findall(r"V([\d.]+)", path.get("d")) for path in paths], float)
    heights = steps[:, -1:] - steps[:, :-1]
    values = np.array([[tally["per_history"] for tally in log["bins"]] for log in result["files"]])
    assert heights / heights.max() == approx(values / values.max(), abs=1e-3)


@pytest.mark.parametrize("weight, flags, levels", [
    ("wgt", [], lambda v: v / np.nanmax(v)),
    ("wgt", ["--log-z"], lambda v: np.log(v / np.nanmin(v)) / np.log(np.nanmax(v) / np.nanmin(v))),
    ("wgt", ["--value-range", "0.01..0.1"], lambda v: np.clip((v - 0.01) / 0.09, 0, 1)),
    ("r.x", [], lambda v: 0.5 + 0.5 * v / np.nanmax(abs(v))),
])
def test_each_cell_of_a_map_has_its_colour_on_the_bar(draw, tracks, weight, flags, levels):
    result, root = draw(tracks.path, "--hist", "r.x", "--range", "-18..18", "--bins", 9, "--hist",
                        "r.y", "--range", "-12..12", "--bins", 6, "--weight", weight, *flags)
    key = [node.get("fill") for node in root.findall("*[@class='key']")]
    left, top, right, bottom = boxes(root.findall("*[@stroke='black']")[-1])[0]
    assert (right - left) / (bottom - top) == approx(1.5, abs=0.01)
    drawn = np.full((9, 6), np.nan)
    for path in root.findall("*[@class='cells']"):
        for x, high, _, low in boxes(path):
            rows = (round(6 * (bottom - y) / (bottom - top)) for y in (low, high))
            drawn[round(9 * (x - left) / (right - left)), slice(*rows)] = (
                key.index(path.get("fill")) + 0.5) / len(key)
    values = np.array([each["per_history"] if each["records"] else np.nan
                       for each in result["bins"]])
    assert np.isnan(values).any()
    assert drawn.ravel() == approx(levels(values), abs=0.01, nan_ok=True)
    assert all(text in words(root) for text in ["r.x [cm]", "r.y [cm]", "Outside the bins of r.y"])


def test_the_values_of_an_enum_stand_side_by_side(draw, tmp_path):
    cells = np.array([(10, 30), (30, 10), (30, 10)], [("a", "i4"), ("b", "i4")])
    path = logs.write(tmp_path / "a.hlog", cells, enums=dict.fromkeys("ab", {"in": 10, "out": 30}))
    _, root = draw(path, "--hist", "a", "--hist", "b")
    left, top, right, bottom = boxes(root.findall("*[@stroke='black']")[-1])[0]
    x, y = (left + right) / 2, (top + bottom) / 2
    assert [boxes(path) for path in root.findall("*[@class='cells']")] == [
        [(left, top, x, y)], [(x, y, right, bottom)]]
    assert words(root).count("in out") == 2


def test_a_logarithmic_scale_owns_up_to_negative_bins(draw, tracks):
    _, root = draw(tracks.path, "--hist", "r.x", "--edges", "-inf,-1,0,1,inf", "--weight", "r.x",
                   "--log-y")
    assert "Off the scale: 2 bins below 0" in words(root)


@pytest.mark.parametrize("flags", [
    [], ["--log", "--log-z"], ["--weight", "x"], ["--edges", "-inf,inf"], ["--scale", "width"],
    ["--edges", "0,inf", "--log"], ["--edges", "0,1,inf", "--log"]])
@pytest.mark.parametrize("values", [[0, 0], [1.7e308, -1.7e308], [5e-324, 1e-323], [np.nan]])
def test_awkward_maps_have_finite_coordinates(draw, tmp_path, values, flags):
    path = logs.write(tmp_path / "a.hlog", np.array(values, "f8").view([("x", "f8")]))
    assert "x by x" in words(draw(path, "--hist", "x", "--hist", "x", *flags)[1])

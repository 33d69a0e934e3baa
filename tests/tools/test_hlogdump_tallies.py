"""--stats and --hist against NumPy."""

import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx

import logs
from logs import dump, dump_csv, dump_json, run


def per_history(records, scores, histories):
    sums = np.bincount(records["history"].astype(int), scores, histories)
    return sums.mean(), sums.std(ddof=1) / math.sqrt(histories)


def close(value):
    return approx(value, rel=1e-12, abs=0)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("flags, keep, histories", [
    ([], lambda r: r["E"] > 0, 600),
    (["--where", "E > 1e5"], lambda r: r["E"] > 1e5, 600),
    (["--history", "0..399"], lambda r: r["history"] < 400, 400),
])
def test_statistics_agree_with_numpy(tracks, weighted, flags, keep, histories):
    records = tracks.records[keep(tracks.records)]
    weights = records["wgt"] if weighted else np.ones(len(records))
    result = dump_json(tracks.path, "--stats", *flags, *["--weight", "wgt"] * weighted)
    assert (result["records"], result["histories"]) == (len(records), histories)
    assert (result["weight"]["per_history"], result["weight"]["standard_error"]) == close(
        per_history(records, weights, histories))
    assert result["columns"]["wgt"]["sum"] == math.fsum(records["wgt"])
    for name, values in [("E", records["E"]), ("u[1]", records["u"][:, 1].astype(float)),
                         ("step", records["step"])]:
        column = result["columns"][name]
        mean = np.average(values, weights=weights)
        assert (column["min"], column["max"]) == (values.min(), values.max())
        assert (column["sum"], column["mean"]) == close((math.fsum(values * weights), mean))
        assert column["deviation"] == close(np.average((values - mean)**2, weights=weights)**0.5)
        assert (column["per_history"], column["standard_error"]) == close(
            per_history(records, values * weights, histories))


def test_statistics_table_and_csv_show_the_same_numbers(tracks):
    energy = dump_json(tracks.path, "--stats")["columns"]["E"]
    keys = ["min", "max", "sum", "mean", "deviation", "per_history"]
    assert dump(tracks.path, "--stats", "--fields", "E").splitlines()[-1].split() == [
        "E", "eV", *(f"{energy[key]:.6g}" for key in keys), f"{energy['standard_error']:.3g}"]
    row, = dump_csv(tracks.path, "--stats", "--fields", "E")
    assert all(float(row[key]) == energy[key] for key in [*keys, "standard_error"])


@pytest.mark.parametrize("options, flags, mean, reason", [
    ({"histories_known": False}, [], None, "number of histories is unknown"),
    ({"grouping_known": False, "unnamed": 12}, [], 0.5, "not grouped"),
    ({}, ["--limit", "4"], None, "number of histories is unknown"),
])
def test_no_error_is_made_up(tmp_path, options, flags, mean, reason):
    path = logs.write(tmp_path / "a.hlog", np.arange(4.0).view([("x", "f8")]), **options)
    column = dump_json(path, "--stats", *flags)["columns"]["x"]
    assert (column["sum"], column["per_history"], column["standard_error"]) == (6, mean, None)
    assert reason in dump(path, "--stats", *flags)
    assert reason in dump(path, "--hist", "x", "--svg", tmp_path / "a.svg", *flags)
    assert 'id="errors"' not in (tmp_path / "a.svg").read_text()
    assert {row["standard_error"] for row in dump_csv(path, "--hist", "x", *flags)} == {""}


def test_nans_and_infinities_are_left_out_aloud(tmp_path):
    records = np.array([(1, 1, b"a"), (np.nan, 1, b""), (np.inf, 1, b""), (3, np.nan, b""),
                        (-2, 1, b"")], [("x", "f8"), ("w", "f8"), ("label", "S4")])
    path = logs.write(tmp_path / "a.hlog", records)
    text = dump(path, "--stats", "--weight", "w")
    assert "x: 1 NaN and 1 infinity" in text and "1 record whose weight" in text
    assert "1 record below, 1 above, 1 NaN" in dump(path, "--hist", "x", "--log")
    assert "is text" in run(path, "--hist", "label", code=2).stderr


@pytest.mark.parametrize("flags, edges", [
    ([], lambda e: np.linspace(e.min(), e.max(), 21)),
    (["--log", "--bins", "33"], lambda e: np.geomspace(e.min(), e.max(), 34)),
    (["--range", "-1e5..1e6", "--bins", "11"], lambda e: np.linspace(-1e5, 1e6, 12)),
])
def test_histogram_agrees_with_numpy(tracks, flags, edges):
    records = tracks.records
    edges = edges(records["E"])
    rows = dump_csv(tracks.path, "--hist", "E", "--weight", "wgt", *flags)
    column = {name: [float(row[name]) for row in rows] for name in rows[0]}
    assert column["low"] + column["high"][-1:] == close(edges)
    assert column["records"] == np.histogram(records["E"], edges)[0].tolist()
    sums = np.histogram2d(records["history"].astype(int), records["E"], [np.arange(601), edges],
                          weights=records["wgt"])[0]
    assert column["sum"] == close(sums.sum(axis=0))
    assert column["per_history"] == close(sums.mean(axis=0))
    assert column["standard_error"] == close(sums.std(axis=0, ddof=1) / math.sqrt(600))


def test_an_enum_gets_a_named_bar_for_each_value(tracks):
    bars = [line.split() for line in dump(tracks.path, "--hist", "kind").splitlines()[-3:]]
    counts = np.bincount(tracks.records["kind"])
    assert [bar[:2] for bar in bars] == [
        [name, str(count)] for name, count in zip(["neutron", "photon", "2"], counts)]
    assert [len(bar[-1]) / len(bars[0][-1]) for bar in bars] == approx(counts / counts[0], abs=0.04)


def test_values_that_no_record_has_get_no_line_and_no_label(tmp_path):
    path = logs.write(tmp_path / "a.hlog", np.array([10, 30, 30], "i4").view([("cell", "i4")]),
                      enums={"cell": {"fuel": 10, "water": 20, "shield": 30}})
    lines = dump(path, "--hist", "cell", "--svg", tmp_path / "a.svg").splitlines()
    assert [line.split()[:2] for line in lines[4:]] == [["fuel", "1"], ["shield", "2"]]
    labels = set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert labels & {"fuel", "water", "shield"} == {"fuel", "shield"}


def test_svg_draws_the_bins_and_their_errors_to_scale(tracks, tmp_path):
    bins = dump_json(tracks.path, "--hist", "E", "--log", "--svg", tmp_path / "a.svg")["bins"]
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert {"E [eV]", "records per history in each bin"} <= set(root.itertext())
    *tops, base = map(float, re.findall(r"V([\d.]+)", root.find("*[@id='bins']").get("d")))
    scale = (base - tops[0]) / bins[0]["per_history"]
    assert [base - top for top in tops] == approx(
        [scale * tally["per_history"] for tally in bins], abs=0.05)
    ends = re.findall(r"M[\d.]+ ([\d.]+)[^V]*V([\d.]+)", root.find("*[@id='errors']").get("d"))
    assert [float(low) - float(high) for low, high in ends] == approx(
        [2 * scale * tally["standard_error"] for tally in bins], abs=0.05)


@pytest.mark.parametrize("flags", [[], ["--log", "--log-y"], ["--weight", "x"]])
@pytest.mark.parametrize("values", [
    [0, 0], [1.7e308, -1.7e308, 1.7e308], [5e-324, 1e-323], [1, 1 + 2**-52], [np.nan], [-1, -2]])
def test_awkward_ranges_give_a_plot_with_finite_coordinates(tmp_path, values, flags):
    path = logs.write(tmp_path / "a.hlog", np.array(values, "f8").view([("x", "f8")]))
    dump(path, "--hist", "x", *flags, "--svg", tmp_path / "a.svg")
    for node in ElementTree.parse(tmp_path / "a.svg").iter():
        assert not re.search("nan|inf", " ".join(node.attrib.values()))


def test_svg_replaces_a_plot_but_nothing_else(tracks, tmp_path):
    for column in ["E", "wgt"]:
        dump(tracks.path, "--hist", column, "--svg", tmp_path / "a.svg")
    assert "<title>wgt" in (tmp_path / "a.svg").read_text()
    before = tracks.path.read_bytes()
    assert "exists" in run(tracks.path, "--hist", "E", "--svg", tracks.path, code=2).stderr
    assert tracks.path.read_bytes() == before
    assert "missing" in run(tracks.path, "--hist", "E", "--svg", tmp_path / "missing/a.svg",
                            code=2).stderr


@pytest.mark.parametrize("name", ["x.png", "x.PDF", "x.svg.gz"])
def test_svg_refuses_the_name_of_another_format(name, tracks, tmp_path):
    done = run(tracks.path, "--hist", "E", "--svg", name, code=2, cwd=tmp_path)
    assert f"only SVG, but {name} ends in .{name.split('.')[-1]}" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["x.SVG", "x", "flux_0.5MeV"])
def test_svg_takes_a_name_that_promises_nothing_else(name, tracks, tmp_path):
    run(tracks.path, "--hist", "E", "--svg", name, cwd=tmp_path)
    assert (tmp_path / name).read_text().startswith("<svg")


@pytest.mark.parametrize("tally", [["--stats"], ["--hist", "E"]])
def test_repeated_ids_get_a_warning_in_every_format(tally, tracks, tmp_path):
    path = logs.write(tmp_path / "rows", tracks.records)  # Each row as a history of its own.
    for flags in [], ["--json"], ["--format", "csv"], ["--where", "step == 0"]:
        assert "repeats history IDs in batch 0" in run(path, *tally, *flags).stderr
        assert run(tracks.path, *tally, *flags).stderr == ""
    assert "History IDs repeat in batch 0" in dump(path, *tally)
    assert dump_json(path, *tally)["batch_with_repeats"] == 0
    assert dump_json(tracks.path, *tally)["batch_with_repeats"] is None

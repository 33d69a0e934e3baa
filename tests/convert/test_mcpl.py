"""MCPL files, made with the MCPL library and read back with mcpltool."""

import gzip
import os
import pathlib
import subprocess

import numpy as np
import pytest

import logs
from programs import counts, hlogtool, records_of, refused, refused_for_space

FIELDS = "pdgcode ekin x y z ux uy uz time weight polx poly polz userflags".split()
MAP = "position=r,direction=u,ekin=E,weight=1,time=0,pdgcode=2112"


def make(*options):
    subprocess.run([os.environ["WRITE_MCPL"], "in.mcpl", *options], check=True)
    return pathlib.Path("in.mcpl").read_bytes()


def mcpltool(*arguments):
    return subprocess.run(["mcpltool", *arguments], check=True, capture_output=True, text=True,
                          timeout=logs.TIMEOUT).stdout


def particles(path):
    """As mcpltool unpacks them."""
    mcpltool("--text", path, path + ".txt")
    lines = pathlib.Path(path + ".txt").read_text().splitlines()[5:]
    return [(*map(float, words[1:-1]), int(words[-1], 16)) for words in map(str.split, lines)]


def write_hits(unit="keV", **changes):
    hits = np.zeros(2, [("history", "u8"), ("r", [("a", "f4"), ("b", "f4"), ("c", "f4")]),
                        ("u", "f8", 3), ("E", "f8"), ("name", "S2")])
    hits["history"], hits["r"]["b"], hits["u"], hits["E"] = [0, 1], 2, [0, 0, -1], [500, 250]
    for name, value in changes.items():
        hits[name][1] = value
    logs.write("hits.hlog", hits, unnamed=8, units={"r": "m", "E": unit},
               attributes={"seed": -3, "scale": 0.1, "title": "a\0b", "mcpl.own": b"\xff"})


@pytest.mark.parametrize("options", [[], ["universal"], ["polarisation", "userflags"],
                                     ["double", "polarisation", "universal"]], ids=str)
def test_a_file_survives_import_and_export_byte_for_byte(options):
    original = make(*options)
    hlogtool("import", "in.mcpl", "out.hlog")
    back = records_of("out.hlog")
    assert list(back.dtype.names) == FIELDS and back.tolist() == particles("in.mcpl")
    assert counts("out.hlog") == (2000, None)
    hlogtool("export", "out.hlog", "out.mcpl")
    assert pathlib.Path("out.mcpl").read_bytes() == original


def test_gzip_goes_both_ways():
    original = make()
    pathlib.Path("in.mcpl.gz").write_bytes(gzip.compress(original))
    hlogtool("import", "in.mcpl.gz", "out.hlog")
    hlogtool("export", "out.hlog", "out.mcpl.gz")
    assert gzip.decompress(pathlib.Path("out.mcpl.gz").read_bytes()) == original


def test_stat_sums_survive_a_filter_but_not_a_cut():
    make()
    hlogtool("import", "in.mcpl", "in.hlog")
    hlogtool("export", "in.hlog", "filtered.mcpl", "--where", "pdgcode < 0")
    assert "stat:sum:primaries:" + "2500.5".rjust(24) in mcpltool("-j", "filtered.mcpl")
    assert len(particles("filtered.mcpl")) == 1000
    assert "unknown" in hlogtool("export", "in.hlog", "cut.mcpl", "--limit", 5).stderr
    assert "stat:sum:primaries:" + "-1".rjust(24) in mcpltool("-j", "cut.mcpl")


def test_compact_storage_is_given_up_where_it_would_lose_values():
    make("universal")
    hlogtool("import", "in.mcpl", "in.hlog")
    hlogtool("export", "in.hlog", "out.mcpl", "--map", "weight=x*0.1,pdgcode=11,userflags=5")
    row = particles("out.mcpl")[3]
    assert (row[0], row[9], row[13]) == (11, 0.1 * row[2], 5)


def test_a_mapping_converts_units_and_the_count_and_attributes_come_back():
    write_hits()
    hlogtool("export", "hits.hlog", "out.mcpl", "--map", MAP, "--map", "userflags=history*2")
    assert particles("out.mcpl") == [(2112, energy, 0, 200, 0, 0, 0, -1, 0, 1, 0, 0, 0, flags)
                                     for energy, flags in [(0.5, 0), (0.25, 2)]]
    hlogtool("import", "out.mcpl", "back.hlog", "--key", "userflags")
    assert counts("back.hlog") == (2, 10)
    assert logs.dump_json("back.hlog")["attributes"] == {
        **logs.dump_json("hits.hlog")["attributes"], "mcpl.source": "hlog", "mcpl.userflags": 1}


def test_a_merge_by_mcpltool_never_keeps_the_count_of_one_part():
    write_hits()
    for name in ("a.mcpl", "b.mcpl"):
        hlogtool("export", "hits.hlog", name, "--map", MAP)
    mcpltool("--merge", "--inplace", "a.mcpl", "b.mcpl")
    hlogtool("import", "a.mcpl", "both.hlog")
    assert counts("both.hlog") in [(4, None), (4, 20)]  # From MCPL 1, and from MCPL 2.


@pytest.mark.parametrize("hits, mapping, message", [
    ({}, "ekin=E", "nothing gives MCPL's pdgcode, x, y, z, ux, uy, uz, time, weight"),
    ({}, MAP + ",energy=E", "no field 'energy'"),
    ({}, MAP + ",x=1", "x is mapped twice"),
    ({}, MAP + ",ekin=1", "'ekin' twice"),
    ({}, MAP + ",polx", "ekin=E"),
    ({}, MAP + ",polx=u", "takes one column"),
    ({}, MAP + ",polx=name", "is text"),
    ({}, MAP + ",polx=spin", "spin"),
    ({}, MAP + ",userflags=-1", "no uint32"),
    ({"unit": "J"}, MAP, "give the factor"),
    ({"u": [0, 0, 2]}, MAP, "row 1: ux, uy and uz"),
    ({"u": [np.nan, 0, 1]}, MAP, "row 1: ux, uy and uz"),
    ({"E": -1}, MAP, "row 1: ekin"),
])
def test_what_mcpl_cannot_hold_is_refused(hits, mapping, message):
    write_hits(**hits)
    assert message in refused("export", "hits.hlog", "out.mcpl", "--map", mapping)


def patched(data, offset, value):
    return data[:offset] + value + data[offset + len(value):]


@pytest.mark.parametrize("spoil, message", [
    (lambda data: data[:20], "cut off within its header"),
    (lambda data: data[:100], "cut off within its header"),
    (lambda data: data[:-1], "1999 of its 2000 particles"),
    (lambda data: patched(data, 8, bytes(8)), "mcpltool --repair"),
    (lambda data: patched(data, 4, b"004"), "format 2 or 3"),
    (lambda data: patched(data, 40, b"\xff"), "size of a particle"),
    (lambda data: patched(data, 48, b"\xff" * 4), "16 MiB"),
    (lambda data: gzip.compress(data)[:-1], "gzip stream is cut off"),
    (lambda data: gzip.compress(data)[:-8] + bytes(8), "gzip stream is corrupt"),
    (lambda data: gzip.compress(b"other" + data), "not MCPL"),
])
def test_a_spoilt_file_is_refused_and_leaves_no_output(spoil, message):
    pathlib.Path("in.mcpl").write_bytes(spoil(make()))
    assert message in refused("import", "in.mcpl", "out.hlog")


def test_an_error_inside_mcpl_is_reported_and_leaves_no_output():
    make()
    hlogtool("import", "in.mcpl", "in.hlog")
    assert "out.mcpl: MCPL" in refused_for_space("export", "in.hlog", "out.mcpl")

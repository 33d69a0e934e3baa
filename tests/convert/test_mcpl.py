"""MCPL files, made with the MCPL library and read back with mcpltool."""

import gzip
import os
import pathlib
import re
import subprocess

import numpy as np
import pytest

import logs
from programs import attributes_of, counts, hlogtool, records_of, refused, refused_for_space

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


def stat(key, value):
    return f"stat:sum:{key}:{value:>24}"


def imported(log, *flags, **sums):
    """Imports a file with these stat:sum values, and returns the notices."""
    make(*(stat(key, value) for key, value in sums.items()))
    return hlogtool("import", "in.mcpl", log, *flags).stderr


def exported_sums(log, *selection):
    hlogtool("export", log, "sums.mcpl", "--force", *selection)
    found = re.findall(r'"stat:sum:(\w+):([^"]{24})"', mcpltool("-j", "sums.mcpl"))
    assert len(found) == len(dict(found))
    return {key: float(value) for key, value in found}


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


@pytest.mark.parametrize("sums, histories", [
    ({"openmc_np1": 1000}, 1000),
    ({"initial_ray_count": "1e+06".ljust(24)}, 1000000),
    ({"openmc_np1": 70, "initial_ray_count": "70.0"}, 70),
    ({"openmc_np1": 70, "initial_ray_count": 80}, None),
    ({"openmc_np1": -1}, None),
    ({"openmc_np1": 0}, None),
    ({"initial_ray_count": 2.5}, None)], ids=str)
def test_the_primaries_of_openmc_and_mcstas_are_the_count_of_histories(sums, histories):
    notice = imported("in.hlog", **sums)
    assert all("stat:sum:" + key in notice for key in sums)
    assert (f"number of histories, {histories}" if histories else "no number") in notice
    assert counts("in.hlog") == (2000, histories)
    hlogtool("export", "in.hlog", "out.mcpl")
    assert pathlib.Path("out.mcpl").read_bytes() == pathlib.Path("in.mcpl").read_bytes()


def test_a_count_that_overrides_the_files_is_noted_and_comes_back():
    assert "states 1000 histories" in imported("in.hlog", "--histories", 500, openmc_np1=1000)
    hlogtool("export", "in.hlog", "out.mcpl")
    hlogtool("import", "out.mcpl", "back.hlog")
    assert counts("back.hlog") == (2000, 500)


def test_stat_sums_add_up_in_a_merge_and_survive_filters_by_value():
    imported("a.hlog", openmc_np1=1000)
    imported("b.hlog", openmc_np1=9000)
    imported("c.hlog", openmc_np1=90000)
    hlogtool("filter", "a.hlog", "some.hlog", "--where", "pdgcode < 0")
    assert hlogtool("merge", "ab.hlog", "some.hlog", "b.hlog").stderr == ""
    assert counts("ab.hlog") == (3000, 10000)
    assert exported_sums("ab.hlog", "--where", "x > 9") == {"openmc_np1": 10000, "primaries": 5001}
    hlogtool("import", "sums.mcpl", "back.hlog")
    hlogtool("merge", "abc.hlog", "c.hlog", "back.hlog")
    assert counts("abc.hlog")[1] == 100000
    assert exported_sums("abc.hlog") == {"openmc_np1": 100000, "primaries": 7501.5}


def test_a_stat_sum_that_one_input_lacks_or_does_not_know_is_unknown():
    imported("a.hlog", huge=1e308, known=1, lacking=2, unknown=3)
    imported("b.hlog", extra=7, huge=1e308, unknown=-1, known=4)
    notices = hlogtool("merge", "ab.hlog", "a.hlog", "b.hlog").stderr
    assert "stat:sum:lacking is marked unknown (-1), as its value for b.hlog" in notices
    assert exported_sums("ab.hlog") == {"primaries": 5001, "known": 5, "extra": -1, "huge": -1,
                                        "lacking": -1, "unknown": -1}


def test_stat_sums_are_unknown_after_a_cut_or_a_loss():
    imported("in.hlog", openmc_np1=1000)
    assert "openmc_np1" in hlogtool("filter", "in.hlog", "cut.hlog", "--limit", 5).stderr
    logs.damage_block(pathlib.Path("in.hlog"), 0)
    hlogtool("merge", "rest.hlog", "in.hlog", "--salvage", code=3)
    for log in ("cut.hlog", "rest.hlog"):
        assert exported_sums(log)["openmc_np1"] == -1


def test_stat_sums_that_release_1_0_copied_into_a_merge_are_not_believed():
    write_hits()
    logs.write("old.hlog", records_of("hits.hlog"),
               attributes={"hlog.made_by": "merge", "mcpl.comment.0": stat("seconds", 5)})
    assert exported_sums("old.hlog", "--map", MAP)["seconds"] == -1


def test_particles_that_mcpltool_dropped_are_noted():
    write_hits()
    hlogtool("export", "hits.hlog", "all.mcpl", "--map", MAP)
    mcpltool("--extract", "-l1", "all.mcpl", "one.mcpl")
    notice = hlogtool("import", *pathlib.Path().glob("one.mcpl*"), "one.hlog").stderr
    assert "lost particles" in notice or counts("one.hlog") == (1, None)  # MCPL 1, or MCPL 2.


def test_a_source_without_a_unit_is_noted_unless_it_has_a_factor():
    write_hits()
    np.save("hits.npy", records_of("hits.hlog"))
    hlogtool("import", "hits.npy", "bare.hlog")
    mapping = MAP.replace("time=0", "time=history")
    notices = hlogtool("export", "bare.hlog", "bare.mcpl", "--map", mapping).stderr.splitlines()
    assert [re.search(r"'(\w+)' has no unit.* in (\w+), as", line).groups()
            for line in notices[:-1]] == [("E", "MeV"), ("r", "cm"), ("history", "ms")]
    assert notices[-1] == "hlogtool: MCPL has no place for 'name'"
    hlogtool("import", "hits.npy", "known.hlog", "--unit", "E=eV,r=m")
    mapping = MAP.replace("time=0", "time=history*1")
    notice = hlogtool("export", "known.hlog", "known.mcpl", "--map", mapping).stderr
    assert notice == "hlogtool: MCPL has no place for 'name'\n"
    assert particles("known.mcpl")[0][1:4] == pytest.approx((500e-6, 0, 200))


def test_a_unit_that_replaces_the_files_is_noted():
    assert "'ekin' in 'MeV'; the log says 'eV'" in imported("in.hlog", "--unit", "ekin=eV")
    assert records_of("in.hlog").tolist() == particles("in.mcpl")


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
    attributes = logs.dump_json("hits.hlog")["attributes"]
    del attributes["seed"]
    assert attributes_of("back.hlog") == {**attributes, "mcpl.source": "hlog", "mcpl.userflags": 1}


def test_mcpltool_merges_the_exports_of_two_seeds():
    adds_sums = "version 1." not in mcpltool("--version")  # MCPL 1 needs equal counts.
    write_hits()
    for seed in (1, 2):
        logs.write(f"{seed}.hlog", records_of("hits.hlog"), unnamed=8 * seed if adds_sums else 8,
                   units={"r": "m", "E": "keV"}, attributes={"seed": seed, "title": "slab"})
    hlogtool("filter", "2.hlog", "filtered.hlog", "--where", "E > 0")
    assert "seed is left out" in hlogtool("export", "1.hlog", "a.mcpl", "--map", MAP).stderr
    hlogtool("export", "filtered.hlog", "b.mcpl", "--map", MAP)
    mcpltool("--merge", "both.mcpl", "a.mcpl", "b.mcpl")
    hlogtool("import", *pathlib.Path().glob("both.mcpl*"), "both.hlog")
    assert counts("both.hlog") == (4, 28 if adds_sums else None)
    assert attributes_of("both.hlog")["title"] == "slab"


def test_a_log_in_the_vocabulary_needs_no_mapping_and_can_keep_its_grouping():
    rows = np.zeros(3, [("history", "u8"), *((name, "f4") for name in FIELDS[:10])])
    rows["history"], rows["pdgcode"], rows["ekin"], rows["uy"] = [4, 4, 7], 22, [1, 2, 3], 1
    logs.write("in.hlog", rows, [4, 7], unnamed=8,
               units={"ekin": "MeV", "time": "ms", "x": "cm", "y": "cm", "z": "cm"})
    assert "userflags=history" in hlogtool("export", "in.hlog", "plain.mcpl").stderr
    assert particles("plain.mcpl") == [(22, e, 0, 0, 0, 0, 1, *[0] * 7) for e in (1, 2, 3)]
    assert hlogtool("export", "in.hlog", "out.mcpl", "--map", "userflags=history").stderr == ""
    hlogtool("import", "out.mcpl", "back.hlog", "--key", "userflags")
    assert records_of("back.hlog")["userflags"].tolist() == [4, 4, 7]
    assert counts("back.hlog") == (3, 10)


def test_ids_that_restart_with_each_batch_and_lost_fields_are_noted():
    rows = np.zeros(2, [("id", "u8"), ("run", "u8"), *((name, "f4") for name in FIELDS[:10])])
    rows["run"], rows["pdgcode"], rows["uy"] = [0, 1], 22, 1
    np.save("in.npy", rows)
    hlogtool("import", "in.npy", "in.hlog", "--key", "id", "--batch-field", "run")
    notices = hlogtool("export", "in.hlog", "out.mcpl", "--map", "userflags=id").stderr
    assert "export each --batch by itself" in notices and "no place for 'run'" in notices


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


def test_rounded_directions_are_exported_as_unit_vectors():
    rest = "position=r,ekin=E*1e-6,time=time*1e3,weight=wgt,pdgcode=2112"
    hlogtool("import", os.environ["TRACKS"], "log.hlog", "--precision", "8")
    hlogtool("export", "log.hlog", "log.mcpl", "--map", "direction=u," + rest)
    hlogtool("import", "log.mcpl", "back.hlog")
    back = records_of("back.hlog")
    directions = np.stack([back["ux"], back["uy"], back["uz"]], axis=1)
    assert np.abs(directions - np.load(os.environ["TRACKS"])["u"]).max() < 2**-8
    assert "unit vector" in refused("export", "log.hlog", "r.mcpl", "--map", "direction=r," + rest)


def test_openmcs_neutrons_get_their_pdg_code_and_doubtful_numbers_a_notice():
    rows = np.zeros(1, [("r", "f8", 3), ("u", "f8", 3), ("E", "f8"), ("time", "f8"), ("wgt", "f8"),
                        ("particle", "i4"), ("delayed_group", "i4")])
    rows["u"], rows["E"], rows["time"], rows["wgt"] = [1, 0, 0], 2e6, 3, 0.5
    logs.write("in.hlog", rows)
    notice = hlogtool("export", "in.hlog", "out.mcpl", "--map", "pdgcode=particle").stderr
    assert notice == "hlogtool: MCPL has no place for 'delayed_group'\n"
    assert particles("out.mcpl")[0][:10] == (2112, 2, 0, 0, 0, 1, 0, 0, 3000, 0.5)
    notice = hlogtool("export", "in.hlog", "0.mcpl", "--map", "pdgcode=delayed_group").stderr
    assert notice.count("pdgcode=delayed_group:openmc") == 1 and particles("0.mcpl")[0][0] == 0

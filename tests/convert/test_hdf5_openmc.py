"""OpenMC's source and track files, laid out with h5py as OpenMC does."""

import h5py
import numpy as np
import pytest

import logs
from programs import counts, digest, hlogtool, records_of, refused, refused_for_space

XYZ = [("x", "f8"), ("y", "f8"), ("z", "f8")]
MOTION = [("r", XYZ), ("u", XYZ), ("E", "f8"), ("time", "f8"), ("wgt", "f8")]
SITE = np.dtype(MOTION + [("delayed_group", "i4"), ("surf_id", "i4"), ("particle", "i4")])
STATE = np.dtype(MOTION + [("cell_id", "i4"), ("cell_instance", "i4"), ("material_id", "i4")],
                 align=True)
PARTICLE = np.dtype([("history", "u8"), ("pdgcode", "i4")] + [
    (name, "f8") for name in "ekin x y z ux uy uz time weight".split()])


def moving(count, dtype):
    rows, random = np.zeros(count, dtype), np.random.default_rng(count)
    rows["u"]["z"], rows["r"]["x"] = 1, random.normal(size=count)
    for name in ["E", "time", "wgt"]:
        rows[name] = random.uniform(0, 2e6 if name == "E" else 1, count)
    return rows


def source_in(path):
    """The particles, after the checks that OpenMC makes."""
    with h5py.File(path) as file:
        kind = file.attrs.get_id("filetype").get_type()
        assert not kind.is_variable_str() and kind.get_cset() == h5py.h5t.CSET_ASCII
        assert file.attrs["filetype"] == b"source" and file["source_bank"].dtype == SITE
        return file["source_bank"][:]


@pytest.fixture
def sites():
    """Also imports them to source.hlog."""
    sites = moving(2000, SITE)
    sites["particle"], sites["surf_id"], sites["delayed_group"] = np.arange(2000) % 4, -2, 3
    with h5py.File("source.h5", "w") as file:
        file["source_bank"] = sites
        file.attrs.update(filetype=np.bytes_("source"), version=np.int32([18, 1]))
    hlogtool("import", "source.h5", "source.hlog", "--histories", 4000)
    return sites


@pytest.mark.parametrize("options", [[], ["--dataset", "source_bank"], ["--as", "openmc"]])
def test_a_filtered_source_file_is_still_one(sites, options):
    hlogtool("filter", "source.hlog", "fast.hlog", "--where", "E > 1e6")
    hlogtool("export", "fast.hlog", "fast.h5", *options)
    assert source_in("fast.h5").tobytes() == sites[sites["E"] > 1e6].tobytes()
    with h5py.File("fast.h5") as file:
        assert list(file.attrs.get("version", [])) == ([] if "--as" in options else [18, 1])
        assert ("records" in file) == (not options)
    hlogtool("import", "fast.h5", "back.hlog")
    assert counts("back.hlog") == counts("fast.hlog")


def test_a_source_without_some_field_is_pointed_out(sites):
    assert "--as openmc" in hlogtool("export", "source.hlog", "a.h5", "--fields", "r,E").stderr


def test_any_particle_log_becomes_a_source_that_keeps_its_histories():
    rows = np.array([(history, code, 2, 1, 2, 3, 0, 0.6, 0.8, 5, 0.5) for history, code in [
        (1, 2112), (1, 2212), (1, 22), (2, 2212), (4, 11), (4, -11), (5, -211)]], PARTICLE)
    with logs.Writer("in.hlog", PARTICLE, units={"ekin": "MeV", "time": "ms", "x": "mm", "y": "cm",
                                                 "z": "cm"}) as log:
        for batch in range(2):
            log.send("set_batch", batch)
            for history in range(8):
                log.append(history, rows[rows["history"] == history])
        log.close()
    done = hlogtool("export", "in.hlog", "out.h5", "--as", "OpenMC")
    assert done.stdout == "out.h5: 8 records from 16 histories\n"
    assert "6 particles are left out" in done.stderr and "4 of PDG code 2212" in done.stderr
    assert "strength=0.5," in done.stderr
    assert source_in("out.h5").tolist() == 2 * [
        ((0.1, 2, 3), (0, 0.6, 0.8), 2e6, 0.005, 0.5, 0, 0, kind) for kind in range(4)]
    hlogtool("import", "out.h5", "back.hlog")
    assert records_of("back.hlog")["history"].tolist() == [1, 1, 4, 4] * 2
    assert counts("back.hlog") == (8, 16) and counts("back.hlog", "--batch", 1) == (4, 8)
    hlogtool("export", "back.hlog", "again.h5")
    assert np.array_equal(source_in("again.h5"), source_in("out.h5"))
    hlogtool("import", "again.h5", "again.hlog")
    assert digest("again.hlog") == digest("back.hlog")
    with h5py.File("out.h5", "a") as file:
        file["source_bank"].resize((3,))
    assert "8 IDs are left out" in hlogtool("import", "out.h5", "cut.hlog").stderr


def test_other_names_are_mapped_and_what_has_no_place_is_noted():
    np.save("in.npy", np.array([([1, 2, 3], [0, 0.6, 0.8], 1.5, 7)], [
        ("pos", "f4", (3,)), ("dir", "f4", (3,)), ("energy", "f4"), ("cell", "i4")]))
    hlogtool("import", "in.npy", "in.hlog")
    assert "--map" in refused("export", "in.hlog", "out.h5", "--as", "openmc")
    notes = hlogtool("export", "in.hlog", "out.h5", "--as", "openmc", "--map",
                     "position=pos,direction=dir,ekin=energy,weight=1,pdgcode=22").stderr
    assert "no place for 'cell'" in notes and "number of histories is unknown" in notes
    (site,) = source_in("out.h5")
    assert (site["E"], site["time"], site["particle"]) == (1.5e6, 0, 1)
    assert np.linalg.norm(site["u"].tolist()) == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize("arguments, message", [
    (["out.npy", "--as", "openmc"], ".h5"), (["out.csv", "--as", "openmc"], "CSV"),
    (["out.h5", "--as", "mcnp"], "takes openmc"),
    (["out.h5", "--as", "openmc", "--dataset", "a"], "source_bank"),
    (["out.h5", "--as", "openmc", "--map", "ekin=E*-1"], "row 0: ekin must not be negative")])
def test_bad_calls_leave_no_source(sites, arguments, message):
    assert message in refused("export", "source.hlog", *arguments)


def test_a_full_disk_leaves_no_source(sites):
    hlogtool("import", "source.h5", "keyed.hlog", "--key", "particle")
    assert "too large" in refused_for_space("export", "keyed.hlog", "out.h5", "--as", "openmc")


@pytest.fixture
def tracks():
    """The rows of tracks.h5 in order, by (batch, generation, particle)."""
    lengths = {(1, 1, 2): [3], (1, 1, 10): [2, 20000, 1], (1, 2, 2): [4, 2], (2, 1, 2): [5],
               (10, 1, 1): [], (10, 1, 3): [1]}
    tracks = {name: moving(sum(parts), STATE) for name, parts in lengths.items()}
    with h5py.File("tracks.h5", "w") as file:
        file.attrs.update(filetype=np.bytes_("track"), version=np.int32([3, 0]))
        for name, parts in lengths.items():
            file.create_dataset("track_%d_%d_%d" % name, data=tracks[name]).attrs.update(
                offsets=np.cumsum([0, *parts], dtype="i4"), particles=np.arange(len(parts)))
    return tracks


def test_a_track_file_is_one_log_with_a_history_for_each_data_set(tracks):
    assert hlogtool("import", "tracks.h5", "out.hlog").stderr == ""
    back = records_of("out.hlog")
    assert back[list(STATE.names)].tolist() == np.concatenate([*tracks.values()]).tolist()
    assert counts("out.hlog") == (20018, 6)
    assert [counts("out.hlog", "--batch", batch) for batch in (2, 10)] == [(5, 1), (1, 2)]
    assert back[back["step"] == 0][["history", "generation", "track", "particle"]].tolist() == [
        (2, 1, 0, 0), (10, 1, 0, 0), (10, 1, 1, 1), (10, 1, 2, 2), (10**12 + 2, 2, 0, 0),
        (10**12 + 2, 2, 1, 1), (2, 1, 0, 0), (3, 1, 0, 0)]
    assert back["step"].max() == 19999
    assert hlogtool("export", "out.hlog", "out.h5").stderr == ""
    hlogtool("import", "out.h5", "back.hlog")
    assert digest("back.hlog") == digest("out.hlog")
    hlogtool("export", "out.hlog", "born.h5", "--as", "openmc", "--where", "step == 0")
    assert np.array_equal(source_in("born.h5")["E"], back["E"][back["step"] == 0])
    hlogtool("import", "tracks.h5", "one.hlog", "--dataset", "track_2_1_2")
    assert counts("one.hlog") == (5, None)


@pytest.mark.parametrize("offsets, message", [([0, 9], "offsets do not divide its 5 rows"),
                                              ([0, 2, 5], "among its 1 particles"),
                                              (None, "lacks the attribute 'offsets'")])
def test_a_track_that_contradicts_itself_is_named(tracks, offsets, message):
    with h5py.File("tracks.h5", "a") as file:
        del file["track_2_1_2"].attrs["offsets"]
        if offsets:
            file["track_2_1_2"].attrs["offsets"] = offsets
    error = refused("import", "tracks.h5", "out.hlog")
    assert "'track_2_1_2'" in error and message in error

"""Exporting to IAEA's format, and with that the mapping of any log to particles."""

import os
import pathlib

import numpy as np
import pytest

import logs
from phase_spaces import PARTICLES, read_iaea, write_egsnrc, write_iaea
from programs import counts, digest, hlogtool, records_of, refused, refused_for_space

UNITS = {"ekin": "MeV", "x": "cm", "y": "cm", "z": "cm", "time": "ms"}


def exported(*flags):
    """The notices, the header and the records."""
    result = hlogtool("export", "in.hlog", "out.IAEAphsp", "--force", *flags)
    return result.stderr, *read_iaea("out")


def write_particles(ids=(0, 1, 2), rows=PARTICLES, **options):
    rows = rows.copy()
    rows["history"] = np.array(ids)[rows["history"]]
    logs.write("in.hlog", rows, ids, **{"unnamed": 97, "units": UNITS, **options})


def test_the_header_describes_the_records():
    write_particles()
    notices, header, records = exported()
    assert notices == ""
    assert records["type"].tolist() == [1, -2, 3, -1]
    assert records["E"].tolist() == [-1.5, 0.25, -2, -6]
    for theirs, ours in zip("x y z u v weight".split(), "x y z ux uy weight".split()):
        assert np.array_equal(records[theirs], PARTICLES[ours].astype("f4"))
    numbers = {"ORIG_HISTORIES": 100, "PARTICLES": 4, "PHOTONS": 2, "POSITRONS": 1, "FILE_TYPE": 0,
               "RECORD_LENGTH": 29, "CHECKSUM": os.path.getsize("out.IAEAphsp"), "BYTE_ORDER": 1234}
    assert {name: int(*header[name]) for name in numbers} == numbers
    assert header["STATISTICAL_INFORMATION_PARTICLES"][0].split() == (
        "3 1 2 4.5 1.5 6 PHOTONS".split())
    assert header["STATISTICAL_INFORMATION_GEOMETRY"] == ["-3  7", "-6  8", "80  80"]
    # IAEA's library refuses a header without these.
    assert {"IAEA_INDEX", "TITLE", "RECORD_CONSTANT", "MACHINE_TYPE", "MONTE_CARLO_CODE_VERSION",
            "GLOBAL_PHOTON_ENERGY_CUTOFF", "GLOBAL_PARTICLE_ENERGY_CUTOFF", "TRANSPORT_PARAMETERS",
            "COORDINATE_SYSTEM_DESCRIPTION"} <= set(header)


@pytest.mark.parametrize("longs", [[], [(1, [3, 0, 1, 10])]], ids=["marks", "increments"])
def test_an_import_comes_back_the_same(longs):
    write_iaea(floats=[(3, 1.5), (0, 2)], longs=[*longs, (2, -7), (0, 8)])
    hlogtool("import", "in.IAEAphsp", "in.hlog")
    assert exported()[1]["TITLE"] == ["A beam"]
    hlogtool("import", "out.IAEAphsp", "back.hlog")
    assert digest("back.hlog") == digest("in.hlog") and counts("back.hlog") == (4, 50000)


def test_egsnrc_becomes_iaea_at_the_plane_that_is_given():
    hlogtool("import", write_egsnrc(zlast=[1, 2, 3, 4]), "in.hlog")
    _, header, records = exported("--map", "z=90")
    assert header["RECORD_CONTENTS"][7:] == ["1", "1", "3", "2"]
    assert records["z"].tolist() == [90] * 4 and records["longs"].tolist() == [[5]] * 4


def test_a_filter_moves_the_mark_and_keeps_the_count():
    write_particles((4, 5, 9))
    _, header, records = exported("--where", "ekin < 1 || ekin > 5")
    assert records["E"].tolist() == [-0.25, -6] and records["longs"].tolist() == [[5], [5]]
    assert header["ORIG_HISTORIES"] == ["100"]


def test_particles_without_a_type_are_left_out_with_a_notice():
    rows = PARTICLES.copy()
    rows["pdgcode"] = [211, 11, 211, 22]
    write_particles(rows=rows)
    notices, header, records = exported()
    assert "2 particles are left out" in notices and "2 of PDG code 211" in notices
    assert records["E"].tolist() == [-0.25, -6] and records["longs"].tolist() == [[1], [2]]
    assert (header["PARTICLES"], header["ORIG_HISTORIES"]) == (["2"], ["100"])
    assert "4 of PDG code 1000060120" in exported("--map", "pdgcode=C12")[0]
    hlogtool("import", "out.IAEAphsp", "none.hlog")
    assert counts("none.hlog") == (0, 100)


def test_histories_stay_apart_without_usable_ids():
    with logs.Writer("in.hlog", PARTICLES.dtype, units=UNITS) as log:
        for batch in (0, 1):
            log.send("set_batch", batch)
            log.append(0, PARTICLES[:2])
        log.close()
    for flags in ([], ["--fields", ",".join(PARTICLES.dtype.names[1:])]):
        notices, _, records = exported(*flags)
        assert "2 batches" in notices and records["E"].tolist() == [-1.5, 0.25] * 2
        assert records["longs"].size == 0


def test_an_unknown_count_and_grouping_stay_unknown():
    np.save("in.npy", PARTICLES)
    hlogtool("import", "in.npy", "in.hlog")
    notices, header, records = exported()
    assert "is 0" in notices and "a history of its own" in notices and "'history'" in notices
    assert header["ORIG_HISTORIES"] == ["0"] and (records["E"] < 0).all()
    hlogtool("import", "out.IAEAphsp", "back.hlog")
    assert counts("back.hlog") == (4, None) and "history" not in records_of("back.hlog").dtype.names


def test_particles_of_unknown_grouping_make_no_more_histories_than_there_are():
    np.save("in.npy", np.resize(PARTICLES, 10))
    hlogtool("import", "in.npy", "in.hlog", "--histories", 4)
    notices, header, records = exported("--map", "z=90")
    assert np.flatnonzero(records["E"] < 0).tolist() == [0, 3, 5, 8]
    assert header["ORIG_HISTORIES"] == ["4"] and "dealt evenly" in notices
    assert "no place for 'history'\n" in notices  # Not for z, which the mapping replaces.


def test_a_particle_at_rest_keeps_its_mark_and_its_time_is_noted():
    rows = PARTICLES.copy()
    rows["ekin"], rows["time"] = 0, 1
    write_particles(rows=rows)
    notices, _, records = exported()
    assert "no place for 'time'" in notices
    assert (records["E"] < 0).tolist() == [True, False, True, True]


def test_text_from_a_log_cannot_forge_a_block():
    write_particles(attributes={"iaea.title": "a /* b\n$PARTICLES:\n9\n*/"})
    exported()
    hlogtool("import", "out.IAEAphsp", "back.hlog")
    assert counts("back.hlog") == (4, 100)


def test_both_files_appear_or_neither():
    write_particles()
    assert "row 0: IAEA cannot hold 1e+40 for x" in refused(
        "export", "in.hlog", "out.IAEAphsp", "--map", "x=1e40")
    pathlib.Path("out.IAEAheader").touch()
    assert "out.IAEAheader already exists" in refused("export", "in.hlog", "out.IAEAphsp")
    logs.write("long.hlog", np.resize(PARTICLES, 3000), units=UNITS)
    assert "long.IAEAphsp" in refused_for_space("export", "long.hlog", "long.IAEAphsp")


def write_openmc(*more, particle=(0, 1, 2, 3), **options):
    vector = [(axis, "f8") for axis in "xyz"]
    rows = np.zeros(4, [("r", vector), ("u", vector), ("E", "f8"), ("time", "f8"), ("wgt", "f8"),
                        ("particle", np.array(particle).dtype), *more])
    rows["r"]["y"], rows["u"]["z"], rows["E"], rows["wgt"] = 2, 1, 2e6, 3
    rows["particle"] = particle
    logs.write("in.hlog", rows, **options)


def test_openmcs_names_units_and_numbers_need_no_mapping():
    write_openmc(("delayed_group", "i4"))
    for flags in ([], ["--map", "pdgcode=particle,ekin=E,x=0"]):
        notices, _, records = exported(*flags)
        assert "no unit" not in notices and records["type"].tolist() == [4, 1, 2, 3]
        assert records[["E", "y", "weight"]].tolist() == [(-2, 2, 3)] * 4
    os.remove("in.hlog")
    write_openmc(particle=[2112, 22, 2212, 11])
    notices, _, records = exported()
    assert "in eV, as in OpenMC" in notices and records["type"].tolist() == [4, 1, 5, 2]


@pytest.mark.parametrize("particle, enums, source", [
    ([b"neutron", b"Gamma", b"e-", b"H1"], {}, "particle"),
    ([b"n", b"photon", b"11", b"p"], {}, "particle:n=neutron:p=2212"),
    ([7, 8, 9, 0], {"neutron": 7, "photon": 8, "electron": 9, "proton": 0}, "particle"),
    ([7, 8, 9, 0], {"neutron": 7, "photon": 8, "electron": 9, "p": 0}, "particle:p=proton"),
    ([2112, 22, 11, 2212], {"neutron": 2112, "light": 22}, "particle"),
    ([4, 1, 2, 5], {}, "particle:iaea"),
    ([1, 2, 3, 9], {}, "particle:1=neutron:2=photon:3=11:9=proton"),
    ([0, 1, 2, 9], {}, "particle:openmc:9=proton"),
], ids=str)
def test_names_and_numbers_become_pdg_codes(particle, enums, source):
    write_openmc(particle=particle, enums={"particle": enums})
    assert exported("--map", "pdgcode=" + source)[2]["type"].tolist() == [4, 1, 2, 5]


@pytest.mark.parametrize("particle, source, message", [
    ([b"quark"], "particle", "'particle' is 'quark', which stands for no known particle"),
    ([1, 2, 3, 9], "particle:penelope", "row 3: 'particle' is 9"),
    ([1], "particle:fluka", "use openmc, iaea"),
    ([1], "particle:1=quark", "'quark' is no known particle"),
    ([1], "particle:n=22", "'n' is no value"),
])
def test_a_value_that_is_no_particle_is_refused(particle, source, message):
    write_openmc(particle=particle)
    assert message in refused("export", "in.hlog", "out.IAEAphsp", "--map", "pdgcode=" + source)

"""The recorder, in the real toolkit."""

import signal
from pathlib import Path

import numpy as np
import pytest

import hlog
from conftest import (INIT, MANAGERS, PARTICLE, UNITS, Application, assert_same_particles,
                      histories, photons, read, write)

LIGHT_CM_PER_MS = 2.99792458e7
every_manager = pytest.mark.parametrize("manager", MANAGERS)


@every_manager
def test_each_place_has_the_particle_as_it_is_there(manager):
    surfaces = {"entering Target": -0.1, "leaving Target": 0.1, "entering Tank": 10,
                "leaving Tank": 30, "crossing World Tank": 10, "crossing Tank Core": 18,
                "crossing CoreLogical Tank": 22, "leaving World": 50}
    Application(*[f"record {i}.hlog {place}" for i, place in enumerate(surfaces)],
                "record none.hlog crossing Target Tank", "record steps.hlog inside Tank", INIT,
                "/gun/particle gamma", "/gun/energy 250 keV", "/gun/time 3 ns", "/run/beamOn 5",
                manager=manager)
    for i, (place, z) in enumerate(surfaces.items()):
        log = hlog.Reader(f"{i}.hlog")
        assert (log.dtype, log.units, log.state) == (PARTICLE, UNITS, "closed")
        assert read(log.path)["history"].tolist() == [0, 1, 2, 3, 4], place
        assert_same_particles(read(log.path), photons(range(5), ekin=0.25, z=z,
                                                      time=3e-6 + (z + 1) / LIGHT_CM_PER_MS))
    assert hlog.Reader("5.hlog").attributes["geant4.place"] == "from Tank to Core"
    assert len(read("none.hlog")) == 0 and histories("none.hlog") == 5
    steps = read("steps.hlog", history=3)
    np.testing.assert_allclose([steps["z"], steps["length"]], [[10, 18, 22], [8, 4, 8]])


@every_manager
def test_runs_are_batches_and_empty_events_count(manager):
    Application("record a.hlog entering Target", INIT, "/run/beamOn 30", "/run/beamOn 0",
                "/gun/direction 0 0 -1", "/run/beamOn 20", "/gun/direction 0 0 1", "/run/beamOn 1",
                "close", "/run/beamOn 7", manager=manager)
    found = [(h.batch, h.id, len(h["records"])) for h in hlog.Reader("a.hlog").histories()]
    assert sorted(found) == [(batch, id, records) for batch, (events, records)
                             in enumerate([(30, 1), (20, 0), (1, 1)]) for id in range(events)]


@every_manager
def test_the_application_keeps_its_own_actions(manager):
    alone, recorded = (Application(*first, INIT, "/run/beamOn 200", manager=manager)
                       for first in ([], ["record a.hlog inside World"]))
    assert recorded.count("steps") == alone.count("steps") == len(read("a.hlog")) > 0
    assert recorded.count("events") == 200
    assert (recorded.count("worker_runs") > 0) == (manager != "Serial")


def test_a_kill_and_a_filter():
    write("in.hlog", photons(range(4), pdgcode=[22, 11, 22, 2112]))
    Application("source in.hlog", "record a.hlog leaving Target kill only 22",
                "record b.hlog leaving Target", "record c.hlog entering Tank", INIT, "replay")
    assert [read(f"{name}.hlog")["history"].tolist() for name in "abc"] == [
        [0, 2], [0, 1, 2, 3], [1, 3]]


def test_the_digest_does_not_depend_on_the_threads():
    logs = []
    for manager, threads in [("MT", 1), ("MT", 2), ("Tasking", 2)]:
        path = f"{manager}{threads}.hlog"
        Application(f"record {path} leaving Target kill details", INIT, "/run/beamOn 400",
                    "/run/beamOn 100", manager=manager, threads=threads, physics="em")
        logs.append(hlog.Reader(path))
        assert histories(path) == 500 and logs[-1].verify().repeats == 0
    assert len({log.digest() for log in logs}) == 1
    rows = logs[0].read()
    assert {11, 22} <= set(rows["pdgcode"]) and np.all(rows["track"] > rows["parent"])


def test_the_seed_attribute_tells_equal_seeds_from_others():
    commands = []
    for name, seeds in zip("abc", ["1 2", "1 3", "1 2"]):
        commands += [f"/random/setSeeds {seeds}", f"record {name}.hlog leaving Target",
                     "/run/beamOn 2", "close"]
    Application(INIT, *commands)
    a, b, c = (hlog.Reader(f"{name}.hlog").attributes["seed"] for name in "abc")
    assert a == c != b


def test_threads_may_be_added_between_runs():
    Application("record a.hlog leaving Target", INIT, "/run/beamOn 50", "threads 3",
                "/run/beamOn 5000", manager="Tasking", threads=1)
    assert [len(read("a.hlog", batch=batch)) for batch in (0, 1)] == [50, 5000]
    assert hlog.Reader("a.hlog").state == "closed"


def test_light_that_is_reflected_has_not_crossed():
    # At 45 degrees to the back face of the tank, close to the critical angle of 49.
    write("in.hlog", photons(range(500), pdgcode=-22, ekin=3e-6, x=-5, z=29, ux=0.5**0.5,
                             uz=0.5**0.5))
    Application("source in.hlog", "record out.hlog leaving Tank", "record back.hlog entering Tank",
                INIT, "replay", physics="optical")
    out = read("out.hlog")
    assert out["history"].tolist() == list(range(500)) and len(read("back.hlog")) == 0
    at_the_back = np.isclose(out["z"], 30)
    assert 0 < np.sum(~at_the_back) < 250 and np.all(out["uz"][at_the_back] > 0)


@every_manager
def test_an_aborted_event_is_left_out_with_a_warning(manager):
    ran = Application("record a.hlog leaving Target", "fault abort 3", INIT, "/run/beamOn 6",
                      manager=manager)
    assert "a.hlog: batch 0 leaves out 1 aborted events" in ran.output
    assert read("a.hlog")["history"].tolist() == [0, 1, 2, 4, 5] and histories("a.hlog") == 5
    assert hlog.Reader("a.hlog").attributes["geant4.aborted_events"] == 1


@every_manager
@pytest.mark.parametrize("fault, message", [("throw", "the stepping action threw"),
                                            ("fail", "the event action gave up"),
                                            ("close", "cannot be closed during a run")])
def test_an_error_in_a_worker_ends_the_run_with_its_message(manager, fault, message):
    ran = Application("record a.hlog leaving Target", f"fault {fault} 100", INIT,
                      "/run/beamOn 2000000", "/run/beamOn 5", "close",
                      "record b.hlog leaving Target", "/run/beamOn 5",
                      manager=manager, errors=[message] * 3)
    assert ran.count("events") < 1000000
    ids = read("a.hlog")["history"].tolist()
    assert ids[:100] == list(range(100)) and 100 not in ids and histories("a.hlog") == len(ids)
    assert hlog.Reader("a.hlog").state == "unclosed" and histories("b.hlog") == 5


@every_manager
def test_a_failed_write_ends_the_run_with_its_cause(manager):
    Application("record a.hlog inside World", "limit 30000", INIT, "/run/beamOn 100000000",
                manager=manager, errors=["^a.hlog: .*too large"])
    log = hlog.Reader("a.hlog")
    assert log.state == "unclosed" and log.count().records == 7 * log.count().histories


def test_the_applications_own_exception_leaves_the_finished_events():
    ran = Application("record a.hlog leaving Target", "fault escape 9", INIT, "/run/beamOn 20",
                      manager="Serial", errors=["the event action threw"])
    assert "a.hlog: its recorder was destroyed before the end of a run" in ran.output
    assert read("a.hlog")["history"].tolist() == list(range(9))
    assert hlog.Reader("a.hlog").state == "unclosed"


def test_a_recorder_made_in_a_worker_is_refused():
    ran = Application("fault make 0", INIT, "/run/beamOn 2", status=-signal.SIGABRT)
    assert "on the master thread, outside a run" in ran.output


@every_manager
def test_what_is_refused_starts_no_event_and_harms_no_file(manager):
    Path("a.hlog").write_text("mine")
    run = ["/run/beamOn 5", "close"]
    ran = Application(
        INIT, "record a.hlog leaving Target", *run, "record a.hlog leaving target replace", *run,
        "record no/b.hlog leaving Target", *run, "record b.hlog crossing Tank Tank",
        manager=manager,
        errors=["a.hlog.*exists", "a.hlog: the world has no volume 'target'; it has Core, Tank, "
                "Target, World$", "no/b.hlog", "needs two volumes"])
    assert ran.count("events") == 0 and Path("a.hlog").read_text() == "mine"
    Application(INIT, "record a.hlog leaving Target replace", *run, manager=manager)
    assert histories("a.hlog") == 5

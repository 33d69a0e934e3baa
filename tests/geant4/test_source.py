"""The source, in the real toolkit."""

import numpy as np
import pytest
from numpy.lib.recfunctions import append_fields, drop_fields, repack_fields

import hlog
from conftest import (INIT, MANAGERS, PARTICLE, UNITS, Application, assert_same_particles,
                      histories, photons, read, write)

SCHEMA = hlog.Schema(PARTICLE, key="history", units=UNITS)


def seen(path):
    """A command that records each primary as it starts."""
    return f"record {path} inside World kill details"


def replay(source, *runs, **options):
    """The primaries, by event. Geant4 tracks those of one event last first."""
    ran = Application(f"source {source}", seen("seen.hlog") + " replace", INIT,
                      *(runs or ["replay"]), **options)
    if not options.get("errors"):
        assert ran.said("histories") == [str(histories("seen.hlog") or "unknown")] or runs
    return in_order("seen.hlog")


def in_order(path):
    batches = {history.batch for history in hlog.Reader(path).histories()}
    return np.concatenate([np.sort(read(path, batch=batch), order=["history", "track"])
                           for batch in sorted(batches)])


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_history_to_an_event_and_a_batch_to_a_run(manager):
    random = np.random.default_rng(1)
    given = []
    with hlog.Writer("in.hlog", SCHEMA, block_bytes=4096) as log:
        for batch, count in [(2, 300), (3, 40), (7, 1)]:
            log.set_batch(batch)
            ids = np.repeat(np.arange(count), (np.arange(count) + batch) % 4)
            u = random.normal(size=(3, len(ids)))
            u /= np.linalg.norm(u, axis=0)
            rows = photons(ids + 1000, pdgcode=random.choice([22, 11, -11, 2112], len(ids)),
                           ux=u[0], uy=u[1], uz=u[2])
            for name in ("x", "y", "time", "weight"):
                rows[name] = random.random(len(ids))
            for id in random.permutation(count) + 1000:
                log.append(int(id), rows[rows["history"] == id])
            given.append(rows)
    found, given = replay("in.hlog", manager=manager), np.concatenate(given)
    assert_same_particles(found, given)
    assert np.array_equal(found["history"] + 1000, given["history"])
    assert [histories("seen.hlog", batch=batch) for batch in range(4)] == [300, 40, 1, 0]


@pytest.mark.parametrize("spacing", [1, 7], ids=["by ID", "as stored"])
def test_a_log_of_several_windows(spacing):
    rows = photons(np.arange(3000).repeat(2) * spacing)
    wide = np.zeros(len(rows), PARTICLE.descr + [("more", "S4000")])
    wide[list(PARTICLE.names)] = rows
    write("in.hlog", wide, unnamed=0 if spacing == 1 else 501, compression="fast")
    Application("source in.hlog", seen("seen.hlog"), INIT, "replay")
    found = read("seen.hlog")
    assert histories("seen.hlog") == histories("in.hlog")
    assert np.array_equal(np.sort(found["ekin"]), rows["ekin"])
    assert np.array_equal((found["ekin"] - 1) // 2, np.arange(3000).repeat(2))
    assert set(np.unique(found["history"], return_counts=True)[1]) == {2}


def test_empty_histories_without_ids_are_spread_so_that_a_short_run_is_fair():
    write("in.hlog", photons(range(100)), unnamed=900)
    assert len(replay("in.hlog", "/run/beamOn 200")) == 20 and histories("seen.hlog") == 200


@pytest.mark.parametrize("count", [3, 10, 25])
def test_without_grouping_the_records_are_dealt_to_n_events(count):
    write("in.hlog", drop_fields(photons(range(10)), "history"), key=None, unnamed=count,
          grouping_known=False)
    found = replay("in.hlog")
    assert_same_particles(found, photons(range(10)))
    assert histories("seen.hlog") == count
    assert np.bincount(found["history"].astype(int)).max() == -(-10 // count)


@pytest.mark.parametrize("key", ["history", None])
def test_an_unknown_n_stays_unknown(key):
    write("in.hlog", photons([4, 4, 5, 9]), key=key, histories_known=False,
          grouping_known=key is not None)
    assert replay("in.hlog")["history"].tolist() == ([0, 0, 1, 2] if key else [0, 1, 2, 3])
    assert histories("seen.hlog") is None
    Application(seen("mixed.hlog"), INIT, "/run/beamOn 2", "source in.hlog", "replay",
                errors=["mixed.hlog: it counts its histories"])
    assert histories("mixed.hlog") == 2


def test_a_run_goes_on_where_the_last_ended_and_never_repeats():
    write("in.hlog", photons(range(10)))
    found = replay("in.hlog", "/run/beamOn 4", "/run/beamOn 7", "/run/beamOn 6", "/run/beamOn 1",
                   errors=["in.hlog: the run has 7 events, but batch 0 has only 6 histories left",
                           "in.hlog: all of it has been replayed"])
    assert_same_particles(found, photons(range(10)))
    assert hlog.Reader("seen.hlog").state == "closed"


def test_tables_batches_shares_filters_and_a_placement():
    with hlog.Writer("in.hlog", {"other": hlog.Schema([("history", "u8")], key="history"),
                                 "crossings": SCHEMA}) as log:
        for batch in range(2):
            log.set_batch(batch)
            for id in range(9):
                log.append(id, {"crossings": photons([id], ekin=10 * batch + id + 1, x=1)})
    choices = ["batch 1 share 0 2", "batch 1 share 1 2", "where ekin<3", "batch 0 turned"]
    Application(INIT, *[command for i, choice in enumerate(choices) for command in (
        f"source in.hlog table crossings {choice}", seen(f"{i}.hlog"), "replay", "close")])
    assert [(read(f"{i}.hlog")["ekin"].tolist(), histories(f"{i}.hlog")) for i in range(3)] == [
        ([11, 12, 13, 14], 4), ([15, 16, 17, 18, 19], 5), ([1, 2], 18)]
    assert_same_particles(read("3.hlog"), photons(range(9), x=-5, z=-6, ux=1, uz=0))


def test_other_types_orders_and_units_of_the_fields():
    fields = dict(uz="f4", uy="i1", ux="u1", z="f4", y="i2", x="f8", ekin="u4", pdgcode="f8",
                  note="S3", history="i8")
    rows = np.array([(1, 0, 0, -50, 20, 3, 2500, 2112, "abc", -1)], list(fields.items()))
    write("in.hlog", rows, units={"ekin": "keV", "z": "mm", "y": "mm"})
    assert_same_particles(replay("in.hlog"), photons([0], pdgcode=2112, ekin=2.5, x=3, y=2))


def test_ions_and_polarisation():
    codes = [1000020040, 1000060120, 1000922380, 1000010010, 1000000010, -1000010020, 1000731801,
             1000060129, 22]
    rows = append_fields(photons(range(9), pdgcode=codes), ["excitation", "poly"],
                         [[0] * 7 + [4.43982, 0], [0] * 8 + [1]], usemask=False)
    write("in.hlog", rows)
    found = replay("in.hlog")
    assert found["pdgcode"].tolist()[:7] == [*codes[:3], 2212, 2112, *codes[5:7]]
    assert found["pdgcode"][7] // 10 == 100006012
    np.testing.assert_allclose(found["ekin"], rows["ekin"], 1e-9)
    np.testing.assert_allclose(found["excitation"][[1, 7]], [0, 4.43982], 1e-4)
    assert found["excitation"][6] > 0 and found["poly"].tolist() == [0] * 8 + [1]


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_bad_particle_ends_the_run_and_is_named(manager):
    cases = [("pdgcode", 0, "cannot track pdgcode 0;"), ("pdgcode", 77777, "pdgcode 77777;"),
             ("pdgcode", 21, "pdgcode 21;"), ("pdgcode", 1000090020, "pdgcode 1000090020;"),
             ("pdgcode", 1000060129, "needs the field 'excitation'"), ("ekin", -1, "is negative"),
             ("x", np.nan, "x is nan"), ("time", np.inf, "time is inf"), ("uz", 0, "length is 0")]
    commands = []
    for i, (field, value, _) in enumerate(cases):
        rows = photons(range(10, 60))
        rows[field][7] = value
        write(f"{i}.hlog", rows)
        commands += [f"source {i}.hlog", "replay"]
    errors = [f"^{i}.hlog: batch 0, history 17: .*{case[2]}" for i, case in enumerate(cases)]
    Application(INIT, *commands, manager=manager, errors=errors)


def test_particles_that_start_outside_the_world_are_noticed():
    write("some.hlog", photons(range(3), z=[-5, 80, 80]))
    assert "2 of its particles start outside" in Application("source some.hlog", INIT,
                                                             "replay").output
    write("all.hlog", photons(range(3), z=80))
    Application("source all.hlog", INIT, "replay", errors=["all of its .* option placement"])


def test_a_log_that_cannot_be_replayed_is_refused_by_name():
    rows = photons(range(3))
    write("good.hlog", rows)
    write("lacks.hlog", repack_fields(rows[["history", "pdgcode", "ekin", "x", "y", "z", "time"]]))
    write("unit.hlog", rows, units={"ekin": "cm"})
    write("text.hlog", append_fields(drop_fields(rows, "pdgcode"), "pdgcode", [b"a"] * 3,
                                     usemask=False))
    write("empty.hlog", rows[:0])
    with hlog.Writer("twice.hlog", SCHEMA) as log:
        for id in (0, 2, 2):
            log.append(id, photons([id]))
            log.flush()
    write("damaged.hlog", photons(range(1000)))
    with open("damaged.hlog", "r+b") as file:
        file.seek(file.read().index(photons(range(1000))[500].tobytes()))
        file.write(b"flipped")
    refused = {"missing.hlog": "missing.hlog", "lacks.hlog": "lacks.hlog: there is no field 'ux'",
               "unit.hlog": "'ekin' is in 'cm'", "text.hlog": "'pdgcode' is not one number",
               "empty.hlog": "no history to replay", "good.hlog batch 3": "in those batches",
               "good.hlog where energy>1": "energy", "good.hlog table hits": "hits",
               "good.hlog share 2 2": "no share 2 of 2"}
    Application(*[f"source {words}" for words in refused], "source twice.hlog", "replay", INIT,
                "replay", "source damaged.hlog", "replay",
                errors=[*refused.values(), "took 0 of its 3 events", "holds history 2 twice",
                        "damaged.hlog: .*checksum"])


def test_two_stages_agree_with_one():
    count = 6000
    Application(INIT, "record one.hlog inside Tank", f"/run/beamOn {count}", "close",
                "record beam.hlog leaving Target kill", f"/run/beamOn {count}", "close",
                "source beam.hlog", "record two.hlog inside Tank", "replay", physics="em")

    def depth_dose(path):
        assert histories(path) == count
        steps = read(path)
        scores = np.histogram2d(steps["history"], steps["z"],
                                [np.arange(count + 1), [9, 15, 22, 31]],
                                weights=steps["edep"] * steps["weight"])[0]
        scores = np.column_stack([scores, scores.sum(axis=1)])
        return scores.mean(axis=0), scores.std(axis=0, ddof=1) / count**0.5

    (one, one_error), (two, two_error) = depth_dose("one.hlog"), depth_dose("two.hlog")
    assert np.all(np.abs(one - two) < 3.5 * np.hypot(one_error, two_error))
    assert one_error[-1] < 0.05 * one[-1] and np.all(np.abs(two_error / one_error - 1) < 0.25)
    assert len(set(read("beam.hlog")["history"])) < count


def test_the_second_stage_has_one_digest_however_either_stage_was_threaded():
    for threads in (1, 2):
        Application(INIT, f"record beam{threads}.hlog leaving Target kill", "/run/beamOn 500",
                    "close", f"source beam{threads}.hlog", f"record dose{threads}.hlog inside Tank",
                    "replay", threads=threads, physics="em")
    assert len(read("dose1.hlog")) > 100
    assert hlog.Reader("dose1.hlog").digest() == hlog.Reader("dose2.hlog").digest()

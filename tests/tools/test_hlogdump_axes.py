"""--hist and --total with several axes, expressions, edges and logs, against NumPy."""

import math

import numpy as np
import pytest
from pytest import approx

import logs
from logs import dump, dump_csv, dump_json, run

HIT = np.dtype([("history", "u8"), ("cell", "i4"), ("r", "f8", 3), ("E", "f8"), ("dE", "f4"),
                ("wgt", "f8")])
GROUPS = [1e-3, 0.625, 100, 1e4, 2e6]


class Run:
    """A random log. Its histories, some of them empty, lie in batches of equal size."""

    def __init__(self, path, seed):
        random = np.random.default_rng(seed)
        self.path, self.batches, size = path, int(random.integers(2, 7)), random.integers(20, 90)
        self.histories = int(self.batches * size)
        self.owner = np.repeat(np.arange(self.histories), random.integers(0, 6, self.histories))
        self.hits = hits = np.zeros(len(self.owner), HIT)
        self.batch, hits["history"] = np.divmod(self.owner, size)
        hits["cell"] = random.integers(0, 4, len(hits))
        hits["r"] = random.normal(0, 3, (len(hits), 3))
        hits["E"] = 10 ** random.uniform(-4, 7, len(hits))
        hits["dE"], hits["wgt"] = random.uniform([0, -0.2], 1, (len(hits), 2)).T
        with logs.Writer(path, HIT, units={"r": "cm", "E": "eV", "dE": "MeV"}) as log:
            for batch in range(self.batches):
                log.send("set_batch", batch)
                for history in random.permutation(size):
                    log.append(history, hits[self.owner == batch * size + history])
            log.close()

    def sums(self, values):
        return np.bincount(self.owner, values, self.histories)

    def check(self, flags, axes, weights=None, *, owner=None, over_batches=False):
        """`axes` holds the values and the edges of each. `owner` is the history of each value."""
        owner = self.owner if owner is None else owner
        weights = np.ones(len(owner)) if weights is None else weights
        sample = [owner, *(values for values, _ in axes)]
        bins = [np.arange(self.histories + 1), *(np.array(edges, float) for _, edges in axes)]
        sums = np.histogramdd(sample, bins, weights=weights)[0].reshape(self.histories, -1)
        counts = np.histogramdd(sample, bins)[0].sum(axis=0)
        if over_batches:
            sums = sums.reshape(self.batches, -1, sums.shape[1]).mean(axis=1)

        result = dump_json(self.path, *flags)
        found = {key: [tally[key] for tally in result["bins"]] for key in result["outside"]}
        assert (result["histories"], result["shape"]) == (self.histories, list(counts.shape))
        assert found["records"] == counts.ravel().tolist()
        assert found["per_history"] == approx(sums.mean(axis=0), rel=1e-9)
        errors = sums.std(axis=0, ddof=1) / len(sums)**0.5
        assert found["standard_error"] == approx(errors, rel=1e-9)
        assert result["outside"]["records"] == len(owner) - counts.sum()
        for axis, (values, edges) in zip(result["axes"], axes):
            assert [axis["below"]["records"], axis["above"]["records"]] == [
                sum(values < edges[0]), sum(values > edges[-1])]
        return result


@pytest.fixture(scope="module", params=range(4))
def job(request, tmp_path_factory):
    return Run(tmp_path_factory.mktemp("run") / "run.hlog", request.param)


def listed(edges):
    return ",".join(map(str, edges))


def test_a_spectrum_by_groups(job):
    axes = [(job.hits["E"], GROUPS)]
    job.check(["--hist", "E", "--edges", listed(GROUPS), "--weight", "wgt"], axes, job.hits["wgt"])
    job.check(["--edges", listed(GROUPS[::-1]), "--hist", "E", "--errors", "batches"], axes,
              over_batches=True)


def test_a_map(job):
    x, y, z = job.hits["r"].T
    result = job.check(
        ["--hist", "hypot(r[0], r[1])", "--edges", "0,1,3,inf", "--hist", "r[2]", "--bins", 5,
         "--range", "-4..4", "--weight", "wgt*E", "--threads", 3],
        [(np.hypot(x, y), [0, 1, 3, np.inf]), (z, np.linspace(-4, 4, 6))],
        job.hits["wgt"] * job.hits["E"])
    assert result["axes"][0]["edges"] == [0, 1, 3, "Infinity"]


def test_a_pulse_height_spectrum(job):
    heights = job.sums(job.hits["dE"] * (job.hits["cell"] == 2))
    result = job.check(["--hist", "sum(dE * (cell == 2))", "--edges", "0,1e-9,0.5,1"],
                       [(heights, [0, 1e-9, 0.5, 1])], owner=np.arange(job.histories))
    assert (result["counts_histories"], result["unit"]) == (True, "MeV")


def test_a_coincidence_rate(job):
    both = (job.sums(job.hits["cell"] == 1) > 0) & (job.sums(job.hits["cell"] == 2) > 0)
    flags = ["--total", "--weight", "any(cell == 1) && any(cell == 2)"]
    job.check(flags, [], both * 1.0, owner=np.arange(job.histories))
    assert dump(job.path, *flags).split()[-3:-1] == [str(job.histories), f"{both.mean():.6g}"]


@pytest.mark.parametrize("bins", [[], ["--integers", ".."], ["--integers", "0.."]])
def test_a_tally_by_batch(job, bins):
    job.check(["--hist", "batch()", *bins, "--weight", "wgt"],
              [(job.batch, np.arange(job.batches + 1) - 0.5)], job.hits["wgt"])


def test_four_axes_in_each_format(job):
    flags = ["--hist", "cell", "--integers", "1..2", "--hist", "E", "--edges", "1,1e3,1e9",
             "--hist", "r[0] > 0", "--hist", "dE", "--range", "0..1", "--bins", 3]
    bins = job.check(flags, [(job.hits["cell"], [0.5, 1.5, 2.5]), (job.hits["E"], [1, 1e3, 1e9]),
                             ((job.hits["r"][:, 0] > 0) * 1, [-0.5, 0.5, 1.5]),
                             (job.hits["dE"], np.linspace(0, 1, 4))])["bins"]
    rows = dump_csv(job.path, *flags)
    assert [float(row["per_history"]) for row in rows] == [each["per_history"] for each in bins]
    assert [float(rows[7][f"low_{axis}"]) for axis in "1234"] == approx([0.5, 1e3, -0.5, 1 / 3])
    assert dump(job.path, *flags).splitlines()[-24 + 7].split()[:7] == [
        "1", "1000", "1e+09", "0", "0.3333", "0.6667", str(bins[7]["records"])]
    assert "Outside the bins of cell" in dump(job.path, *flags)
    assert "In no bin" in run(job.path, *flags, "--format", "csv").stderr


@pytest.mark.parametrize("scale, divisors, label", [
    ("width", [1, 99, None], "per eV"), ("lethargy", [None, math.log(100), None], "lethargy")])
def test_scaling_divides_the_value_and_its_error(tracks, scale, divisors, label):
    flags = [tracks.path, "--hist", "E", "--edges", "0,1,100,inf", "--scale", scale]
    bins = dump_json(*flags)["bins"]
    assert [each["divisor"] for each in bins] == divisors and bins[2]["scaled"] is None
    assert [bins[1]["scaled"], bins[1]["scaled_error"]] == approx(
        [bins[1]["per_history"] / divisors[1], bins[1]["standard_error"] / divisors[1]])
    assert float(dump_csv(*flags)[1]["scaled"]) == bins[1]["scaled"]
    text = dump(*flags)
    assert label in text and "Not shown" in text and f"{bins[1]['scaled']:.6g}" in text


@pytest.mark.parametrize("expression, unit", [
    ("hypot(r.x, r.y)", "cm"), ("max(E) - min(E)", "eV"), ("(kind == 1) * abs(r.x)", "cm"),
    ("E * 1e-6", ""), ("E * wgt", ""), ("E + r.x", ""), ("log(E)", ""), ("E > 1", ""),
    ("r.x / r.y", ""), ("r.x * r.y", "")])
def test_an_expression_has_a_unit_only_where_that_is_certain(tracks, expression, unit):
    assert dump_json(tracks.path, "--hist", expression)["unit"] == unit


def column_log(path, values, dtype="f8", **options):
    return logs.write(path, np.array(values, dtype).view([("x", dtype)]), **options)


@pytest.mark.parametrize("dtype, flags, edges", [
    ("f8", ["--bins", 2], [1, 3, 5]), ("i4", [], [0.5, 1.5, 2.5, 3.5, 4.5, 5.5])])
def test_several_logs_share_their_bins(tmp_path, dtype, flags, edges):
    values = [[1, 2], [], [2, 5, 5]]
    paths = [column_log(tmp_path / str(at), each, dtype) for at, each in enumerate(values)]
    results = dump_json(*paths, "--hist", "x", *flags)["files"]
    for result, path, each in zip(results, paths, values, strict=True):
        assert (result["file"], result["edges"]) == (str(path), edges)
        assert result["histories"] == len(each)
        assert [tally["records"] for tally in result["bins"]] == list(np.histogram(each, edges)[0])
    assert [row["file"] for row in dump_csv(*paths, "--total")] == list(map(str, paths))


def test_logs_that_do_not_compare_are_refused(tmp_path):
    ev = column_log(tmp_path / "ev", [1], units={"x": "eV"})
    mev = column_log(tmp_path / "mev", [1], units={"x": "MeV"})
    sums = column_log(tmp_path / "sums", [1], histories_known=False)
    assert "in MeV, but an earlier log has it in eV" in run(ev, mev, "--hist", "x", code=2).stderr
    assert "no count of histories" in run(ev, sums, "--hist", "x", "--svg", tmp_path / "a.svg",
                                          code=2).stderr
    assert "several logs" in run(ev, mev, "--stats", code=2).stderr


def test_csv_says_which_weights_are_left_out(tmp_path):
    path = column_log(tmp_path / "log", [1, np.nan, np.inf])
    assert "Left out: 2 records" in run(path, "--total", "--weight", "x", "--format", "csv").stderr


def test_damage_in_a_later_log_sets_the_exit_code(tracks, tmp_path):
    logs.damage_block(tracks.rewrite(tmp_path / "b.hlog"), 1)
    assert "b.hlog" in run(tracks.path, tmp_path / "b.hlog", "--total", code=3).stderr


@pytest.mark.parametrize("text", [
    "1e-5\n0.625\n100\n2e7\n",
    "\ufeff2.0E+07\r\n1.0E+02\r\n6.25E-01\r\n1.0E-05",
    "# eV\n1e-5, 0.625,  ! thermal\n\n+100, 2e7,\n",
    "3 groups\nEnergy [eV]\n2.0D+07 1.0D+02\n6.25D-01 1.0D-05\n",
    "3\n 1.000000-5 6.250000-1 1.000000+2\n 2.000000+7\n",
    "edges = np.array([1e-5, 0.625,\n    100, 2e7])\n",
    "edges = [1e-5, 0.625,\n100,20000000];\n",
    '"group","upper"\n"1","2e7"\n"2","100"\n"3","0.625"\n"4","1e-5"\n',
    "# Table 2\ngroup\tlower\tupper\n1\t100\t2e7\n2\t0.625\t100\n3\t1e-5\t0.625\n",
    "from;to;flux\n1E-05;0,625;7\n0,625;100;3\n100;20000000;9\n",
])
def test_edges_are_read_as_people_save_them(tracks, tmp_path, text):
    (tmp_path / "groups").write_bytes(text.encode())
    result = dump_json(tracks.path, "--hist", "E", "--edges-file", tmp_path / "groups")
    assert result["edges"] == [1e-5, 0.625, 100, 2e7]


@pytest.mark.parametrize("text, message", [
    (b"", "no number"),
    (b"1\n5\n4.5\n", "4.5 follows 5"),
    (b"1\n5\n5\n", "5 follows 5"),
    (b"1\n2\n20 MeV\n", "line 3: 'MeV' is not a number"),
    (b"1.O\n2\n3\n", "line 1: '1.O' is not a number"),
    (b"#N/A\n1\n2\n", "line 1: '#N/A' is a spreadsheet's error"),
    (b"1\nnan\n", "'nan' is not a number"),
    (b"0,5\n6,7\n", "'0,5' may be one number or two"),
    (b"0.5\n1,000.5\n", "comma inside a number"),
    (b"e4 0.1 0.2\n0.3 0.4\n", "remove 'e4'"),
    (b"2\n1.5\n1.0\n0.5\n", "may be a count or an edge"),
    (b"2\n1\n0.5\n0.25\n", "may be a count or an edge"),
    (b"E0 1\n2 5 10\n", "remove 'E0'"),
    (b"1.0e-5 0.1 0.5 (group bounds)\n1 2\n", "'group' is not a number"),
    (b"1 20.0 0.1\n2 10.0 0.8\n3 1.0 3.1\n", "which of its 3 columns"),
    ("1\n2\n".encode("utf-16"), "UTF-16"),
])
def test_doubtful_edges_are_refused(tracks, tmp_path, text, message):
    (tmp_path / "groups").write_bytes(text)
    done = run(tracks.path, "--hist", "E", "--edges-file", tmp_path / "groups", code=2)
    assert message in done.stderr


@pytest.mark.parametrize("flags, message", [
    ("--hist E --edges groups.txt", "use --edges-file"),
    ("--hist E --edges-file absent", "absent: No such file"),
    ("--hist E --edges 1,2 --bins 3", "--bins does not go with --edges"),
    ("--hist E --edges -1,2 --log", "no edge below 0"),
    ("--hist r.x --scale lethargy", "no edge below 0"),
    ("--hist E --scale log", "width or lethargy"),
    ("--hist E --hist wgt --bins 2 --bins 3", "twice for one axis"),
    ("--hist step --integers 1.5..3", "whole numbers"),
    ("--hist step --integers 0..1e9", "at most 100000"),
    ("--hist E " * 5, "at most 4 axes"),
    ("--hist E " * 3 + "--svg a.svg", "one or two axes"),
    ("--hist E --bins 2000 " * 2 + "--svg a.svg", "at most 1000000 bins"),
    ("--hist E --hist wgt --log-y", "--log-z"),
    ("--hist E --title T", "need --svg"),
    ("--hist E --svg a.svg --legend a --legend b", "once for each log"),
    ("--total --bins 3", "--bins does not go with --total"),
    ("--total --errors runs", "histories or batches"),
    ("--hist sqrt(Ee)", "Ee"),
])
def test_a_wrong_tally_names_its_mistake(tracks, tmp_path, flags, message):
    done = run(tracks.path, *flags.split(), code=2, cwd=tmp_path)
    assert done.stdout == "" and message in done.stderr and not list(tmp_path.iterdir())

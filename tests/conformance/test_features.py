"""As test_rules.py, for the features `compression` and `precision`."""

import functools
import json
import sys

import pytest

import payloads
from forge import SUMMARY, Image
from model import Log, string, u64
from programs import CORPUS, SPEC, by_library, by_verifier, call, differences, written

FIRST = (0, 0, 1)
COMPRESSION, PRECISION = string("compression"), string("precision")
BOTH = u64(2) + COMPRESSION + PRECISION
SETTINGS = string(b"\1") + string([7, 30])


@pytest.fixture(params=[by_verifier, by_library], ids=["verifier", "library"])
def expect(request, tmp_path):
    def check(image, log, state, lost=()):
        """`lost` is None if nothing can be read."""
        path = tmp_path / "edited.hlog"
        path.write_bytes(image.encode())
        found = request.param(path)
        expected = {"state": state, "records": None} if lost is None else log.expected(state, lost)
        assert not differences(expected, found), (found.get("damage"), found.get("error"))
    return check


@functools.cache
def blocks(ending, compression="fast"):
    log, run = payloads.log_for(2, compression)
    if ending == "closed":
        run.close()
    elif ending == "synced":
        run.sync(0)
    return log, written(log)


def with_first_block(form, ending, **options):
    log, data = blocks(ending, **options)
    image = Image(data)
    image.recode(image.block(*FIRST), *form)
    return image, log


@pytest.mark.parametrize("name", payloads.GOOD)
def test_good_payload_is_read(name, expect):
    expect(*with_first_block(payloads.GOOD[name], "unsynced"), "unclosed")


@pytest.mark.parametrize("name", payloads.BAD)
@pytest.mark.parametrize("ending, state", [("synced", "damaged"), ("unsynced", "unclosed")])
def test_bad_payload_is_damaged_or_torn(name, ending, state, expect):
    expect(*with_first_block(payloads.BAD[name], ending), state, [FIRST])


@pytest.mark.parametrize("ending", ["closed", "unsynced"])
def test_codec_needs_the_feature(ending, expect):
    expect(*with_first_block(payloads.by_columns(), ending, compression="none"), "refused", None)


@pytest.mark.parametrize("ending", ["closed", "unsynced"])
def test_codec_3_is_refused(ending, expect):
    expect(*with_first_block((3, payloads.by_columns()[1]), ending), "refused", None)


def test_records_must_fit_in_a_raw_block(expect):
    expect(*with_first_block((payloads.RAW, payloads.RECORDS[:-1]), "closed"), "damaged", [FIRST])


@pytest.mark.parametrize("records", [7, 2**21, 2**27, 2**63 + 6])
@pytest.mark.parametrize("form", [payloads.by_columns(), payloads.GOOD["by rows, stored"]],
                         ids=["columns", "rows"])
def test_false_count_of_records(form, records, expect):
    image, log = with_first_block(form, "synced")
    image.block(*FIRST).header.put(SUMMARY + 8, records)
    expect(image, log, "damaged", [FIRST])


def test_parts_have_one_codec(expect):
    image, log = with_first_block(payloads.by_columns(), "synced")
    image.split(image.block(*FIRST), 20).header.put(132, payloads.BY_ROWS, 4)
    expect(image, log, "damaged", [FIRST])


@functools.cache
def rounded():
    log = Log([{"name": "E", "type": "float32"}, {"name": "r", "type": "float64", "shape": [2]}],
              compression="fast", precision={"E": 7, "r": 30})
    run = log.open()
    run.append_each(0, [[1 + 2.0**-7, 0.1, 0.2]])
    run.close()
    return log, written(log)


HEADERS = {
    "the other order": (u64(2) + PRECISION + COMPRESSION, string([7, 30]) + string(b"\1"), True),
    "no choice of compression": (BOTH, string("") + string([7, 30]), True),
    "an unknown choice of compression": (BOTH, string([9, 9]) + string([7, 30]), True),
    "all bits": (BOTH, string(b"\1") + string([23, 52]), True),
    "fewer bits than the values have": (BOTH, string(b"\1") + string([1, 1]), True),
    "a name twice": (u64(3) + COMPRESSION + PRECISION + COMPRESSION, SETTINGS + string(b"\1"),
                     False),
    "settings past the end": (BOTH, u64(4096), False),
    **{f"a precision of {bits}": (BOTH, string(b"\1") + string(bits), False)
       for bits in ([], [7], [7, 30, 30], [0, 30], [24, 30], [7, 53])},
}


@pytest.mark.parametrize("names, settings, intact", HEADERS.values(), ids=HEADERS)
def test_features_and_their_settings(names, settings, intact, expect):
    log, data = rounded()
    image = Image(data)
    image.header.swap(BOTH, names)
    image.header.swap(SETTINGS, settings)
    expect(image, log, "closed" if intact else "damaged", () if intact else None)


def test_example_of_a_sequence_is_the_specs():
    shown = (SPEC / "format.md").read_text().split("### Compressed blocks")[1].split("```")[1]
    assert bytes.fromhex("".join(line[:18] for line in shown.splitlines())) == payloads.EXAMPLE


def test_verifier_needs_zstandard_only_for_its_streams():
    def verified(name):
        without = ("import sys; sys.modules['zstandard'] = None; sys.path[0] = sys.argv.pop(1); "
                   "import verify; sys.exit(verify.main())")
        return call(sys.executable, "-c", without, SPEC, CORPUS / name)

    assert json.loads(verified("compressed-chunks.hlog").stdout)["state"] == "closed"
    result = verified("compressed-streams.hlog")
    assert result.returncode == 2 and "lacks the module zstandard" in result.stderr

"""Each case breaks or stretches one rule of the format, under checksums that hold. The verifier
and the library must give the verdict that the spec does. These add to the corpus, which has a
fault for each rule."""

import functools

import pytest

from corpus_cases.headers import BYTE, content, enumerated, two_copies
from forge import BLOCK, FOOTER, INDEX, MARKER, PAGE, RUN_START, SUMMARY, Image, field, id_lists
from model import Log, string, u64
from programs import by_library, by_verifier, differences, written

FIELDS = [
    {"name": "id", "type": "uint64", "key": True},
    {"name": "kind", "type": "int8", "enumerators": [["one", 1], ["two", 2]]},
    {"name": "hit", "type": "boolean"},
    {"name": "tag", "type": "text", "length": 2, "shape": [1]},
]
RECORD = 12
FIRST, SECOND = (0, 0, 1), (0, 0, 2)
CASES = []


@functools.cache
def sample(ending):
    """The first block's payload ends with the lengths 2, 1, 1, 1 and the empty IDs 7, 2, 2."""
    log = Log(FIELDS)
    run = log.open(attributes=[["aa", "int64", 1], ["bb", "text", "b"]])
    run.append(0, 1, [[1, 1, 0, b"a"], [1, 2, 1, b"b"]])
    run.append(0, 3, [[3, 1, 0, b"c"]])
    run.append(0, 7, [])
    run.append(0, 9, [])
    run.set_batch(0, 1)
    run.append_each(0, [[4, 1, 0, b"d"], [6, 1, 1, b"e"]])
    if ending == "synced":
        run.sync(0)
    elif ending != "unsynced":
        run.close()
    if ending == "rolled back":
        log.open(rollback_to_batch=0).close()
    return log, written(log)


def case(name, ending, state, lost=()):
    """`lost` is None if nothing can be read."""
    def add(edit):
        CASES.append((name, ending, state, lost, edit))
    return add


ID, HIT = field("id", 8, flags=1), field("hit", 11)
KIND = field("kind", 1, enumerators=[("one", 1), ("two", 2)])

for name, old, new in [
    ("two names for one value", KIND, field("kind", 1, enumerators=[("a", 1), ("b", 1)])),
    ("an enumerator out of range", KIND, field("kind", 1, enumerators=[("a", 128)])),
    ("any bytes in a name", HIT, field(b"\xff\0 .[", 11)),
    ("an enumerator of the key", ID, field("id", 8, flags=1, enumerators=[("a", -1)])),
    ("32 levels", HIT, (field("s", 13) + u64(1)) * 31 + HIT),
]:
    case(f"schema: {name}", "closed", "closed")(
        lambda image, old=old, new=new: image.header.swap(old, new))

case("a key without grouping", "closed", "damaged", None)(lambda image: image.header.put(48, 2))

for name, at, value in [("no ranks", 0, 0), ("2^32 writers", 8, 2**32), ("an odd extent", 24, 4097),
                        ("an extent of 2 GiB", 24, 2**31), ("rollback without a batch", 48, 1)]:
    case(f"run start: {name}", "closed", "damaged")(
        lambda image, at=at, value=value: image.all(RUN_START)[0].payload.put(at, value))

case("run start: an unknown allocator", "synced", "unclosed")(
    lambda image: image.all(RUN_START)[0].payload.put(16, 9))
case("run start: unlike the footer's copy", "closed", "closed")(
    lambda image: image.all(RUN_START)[0].payload.add(32, 1))
case("footer: ending 3", "closed", "damaged")(lambda image: image.all(FOOTER)[0].payload.put(0, 3))
case("footer: a run before run 0", "closed", "damaged")(
    lambda image: image.all(FOOTER)[0].payload.put(24, 4096))
case("slot: neither open nor closed", "closed", "damaged")(
    lambda image: image.slot.put(40, 2))
case("slot: a footer before the open run 0", "synced", "damaged")(
    lambda image: image.slot.put(64, 4096))
case("slot: another file's", "closed", "damaged")(lambda image: image.slot.add(16, 1))
case("slot: longer than the file", "closed", "damaged")(lambda image: image.slot.add(72, 2**20))


def set_tail(image, tail):
    block = image.block(*FIRST)
    block.payload[3 * RECORD:] = tail
    block.header.put(120, len(block.payload))


LENGTHS = bytes([2, 1, 1, 1])
case("payload: synced, and does not parse", "synced", "damaged", [FIRST])(
    lambda image: set_tail(image, LENGTHS))
case("payload: unsynced, and does not parse", "unsynced", "unclosed", [FIRST])(
    lambda image: set_tail(image, LENGTHS))


def set_summary(image, values):
    for at, value in values.items():
        image.block(*SECOND).header.put(SUMMARY + at, value)


case("summary: no stride and no flag", "unsynced", "unclosed")(
    lambda image: set_summary(image, {104: 1, 112: 0, 120: 0, 128: 0}))


@case("summary: a progression with a gap", "synced", "damaged", [FIRST])
def false_progression(image):
    image.block(*FIRST).header[SUMMARY + 88:SUMMARY + 136] = u64(1, 9, 2, 1, 1, 1)
    image.block(*FIRST).header.put(SUMMARY + 16, 5)
    image.block(*FIRST).header.put(SUMMARY + 24, 3)
    set_tail(image, LENGTHS + bytes([7, 2, 0, 2, 1]))


for name, at, value in [("another file's", 24, 0), ("another offset's", 40, 4096),
                        ("another run's", 64, 1), ("part 1 alone", 104, 1),
                        ("a part too many", 112, 4096), ("a total too high", 120, 99)]:
    for ending in "synced", "closed":
        case(f"{ending} block: {name}", ending, "damaged", [FIRST])(
            lambda image, at=at, value=value: image.block(*FIRST).header.put(at, value))

for name, at in ("a record type", 128), ("a codec", 132):
    for ending in "synced", "closed":
        case(f"{ending} block: {name}", ending, "refused", None)(
            lambda image, at=at: image.block(*FIRST).header.put(at, 1, 4))


def resize_header(image, size):
    header = image.block(*FIRST).header
    header[:] = header[:size].ljust(size, b"\0")


FIELDS_END = SUMMARY + 136 + 3 * 16
case("block: an odd header size", "closed", "closed")(
    functools.partial(resize_header, size=FIELDS_END + 1))
case("block: a header short of its fields", "closed", "damaged", [FIRST])(
    functools.partial(resize_header, size=FIELDS_END - 1))


@case("block: of a writer that the run lacks", "unsynced", "unclosed")
def foreign_writer(image):
    header = image.block(*SECOND).header
    for at in 72, SUMMARY + 56, SUMMARY + 72:
        header.put(at, 1)


@case("block: claimed twice", "synced", "unclosed")
def claimed_twice(image):
    image.frames.append(image.block(*FIRST).moved_to(image.end()))
    image.frames[-1].payload.clear()


case("block: unlike its entry", "closed", "damaged", [SECOND])(
    lambda image: set_summary(image, {128: 0}))
case("block: rolled back, and unlike its entry", "rolled back", "closed")(
    lambda image: set_summary(image, {128: 0}))
case("block: rolled back, and missing", "rolled back", "closed")(
    lambda image: image.frames.remove(image.block(*SECOND)))
case("marker: synced past the last block", "synced", "unclosed")(
    lambda image: image.all(MARKER)[0].header.put(88, 3))
case("marker: after a lost block", "synced", "damaged", [SECOND])(
    lambda image: image.frames.remove(image.block(*SECOND)))
case("a required frame that no scan meets", "closed", "closed")(
    lambda image: image.new_frame(image.end(), 99, flags=1))
case("a required frame of a known kind", "synced", "unclosed")(
    lambda image: image.all(BLOCK)[0].header.put(22, 1, 2))


@case("index: entries out of order", "closed", "damaged")
def swap_entries(image):
    index = image.all(INDEX)[0]
    size = index.header.get(104)
    index.payload[:] = index.payload[size:] + index.payload[:size]


for name, at, value in [("kind 3", 0, 3), ("a size short of the records", 16, 1),
                        ("a min below its parent's", 24 + 136, 0)]:
    case(f"index: an entry with {name}", "closed", "damaged")(
        lambda image, at=at, value=value: image.all(INDEX)[0].payload.put(at, value))

ROOT = 48 + 24  # The place of the root's summary in a footer.
case("index: entries of 0 bytes", "closed", "damaged")(
    lambda image: image.all(INDEX)[0].header.put(104, 0))
case("index: a root that counts too much", "closed", "damaged")(
    lambda image: image.all(FOOTER)[0].payload.add(ROOT + 8, 1))
case("index: a root that hides a rolled-back batch", "rolled back", "damaged")(
    lambda image: image.all(FOOTER)[0].payload.put(ROOT + 48, 0))


@case("index: a root whose residues exclude an ID", "closed", "damaged")
def narrow_root(image):
    image.all(FOOTER)[0].payload[ROOT + 104:ROOT + 128] = u64(2, 1, 1)


def list_ids(image, *lists):
    """The first block has the IDs 1, 3, 7 and 9, and the second 4 and 6."""
    image.all(INDEX)[0].header[112:] = id_lists(*lists)


for name, state, lists in [
    ("cells of 8", "closed", ["0300000100 02", "0300000100 01"]),
    ("none", "closed", ["", ""]),
    ("bytes left over", "closed", ["0300000100 02 ff", "", "ff"]),
    ("two runs", "closed", ["", "0000000204 07"]),
    ("an empty history left out", "damaged", ["0300000100 01", ""]),
    ("a history left out", "damaged", ["", "0002000205 3601"]),
    ("no run", "damaged", ["0300000000 02", ""]),
    ("cut off", "damaged", ["0300000200 02", ""]),
    ("a shift of 64", "damaged", ["4000000100 01", ""]),
    ("past the last ID", "damaged", ["3f00000100 06", ""]),
    ("too few", "damaged", [""]),
]:
    case(f"ID lists: {name}", "closed", state)(lambda image, lists=lists: list_ids(image, *lists))


@case("index: a root with a false progression", "closed", "closed")
def regular_root(image):
    image.all(FOOTER)[0].payload.put(ROOT + 128, 1)


@case("index: lost with one of its blocks", "closed", "damaged", [FIRST])
def lose_index_and_block(image):
    image.frames.remove(image.all(INDEX)[0])
    image.frames.remove(image.block(*FIRST))


def deepen(image, depth):
    """Puts index frames of one entry above the root."""
    [footer] = image.all(FOOTER)
    for _ in range(depth - 1):
        image.index_above(footer.payload, 48, footer.payload.get(40))


def widen(image, size):
    """Puts an index frame of one entry of that size above the root."""
    [footer] = image.all(FOOTER)
    old = footer.payload.get(40)
    footer.payload[40:48 + old] = string(footer.payload[48:48 + old].ljust(size, b"\0"))
    image.index_above(footer.payload, 48, size)


case("index: 1 MiB", "closed", "closed")(functools.partial(widen, size=2**20))
case("index: over 1 MiB", "closed", "damaged")(functools.partial(widen, size=2**20 + 1))
case("index: 64 frames deep", "closed", "closed")(functools.partial(deepen, depth=64))
case("index: 65 frames deep", "closed", "damaged")(functools.partial(deepen, depth=65))


def split(image, cut, changes=()):
    second = image.split(image.block(*FIRST), cut)
    for at, value in changes:
        second.header.put(at, value)


case("parts: cut at any byte", "synced", "unclosed")(functools.partial(split, cut=5))
case("parts: past the committed length", "closed", "closed")(functools.partial(split, cut=5))
for name, cut, changes in [
    ("an empty first", 0, []), ("an empty last", 99, []), ("a gap", 5, [(104, 2)]),
    ("two totals", 5, [(120, 99)]), ("two summaries", 5, [(SUMMARY + 152, 0)]),
    ("a loop", 5, [(112, 5 * PAGE)]), ("two runs", 5, [(64, 1)]),
]:
    case(f"parts: {name}", "synced", "damaged", [FIRST])(
        functools.partial(split, cut=cut, changes=changes))


@case("a run that no slot commits", "closed", "closed")
def uncommitted_run(image):
    image.frames.append(image.all(RUN_START)[0].moved_to(image.end()))
    image.frames[-1].header.put(64, 1)


def parameters():
    for name, *arguments in CASES:
        yield pytest.param(by_verifier, *arguments, id=f"verifier-{name}")
        yield pytest.param(by_library, *arguments, id=f"library-{name}")


@pytest.mark.parametrize("read, ending, state, lost, edit", parameters())
def test_verdict(read, ending, state, lost, edit, tmp_path):
    log, data = sample(ending)
    image, path = Image(data), tmp_path / "edited.hlog"
    edit(image)
    assert image.encode() != data
    path.write_bytes(image.encode())
    expected = {"records": None, "histories": None} if lost is None else log.expected(lost=lost)
    verdict = {"state": state, "records": expected["records"], "histories": expected["histories"]}
    found = read(path)
    assert not differences(verdict, found), found.get("damage")


@pytest.mark.parametrize("read", [by_verifier, by_library])
@pytest.mark.parametrize("over", [0, 1])
@pytest.mark.parametrize("make", [
    lambda over: content(*(field(f"n{at}", 5) for at in range(4096 + over))),
    lambda over: enumerated(*map(str, range(32768 + over))),
    lambda over: content(BYTE)[:-8] + u64(1) + string("a") + u64(99) + string(
        bytes(2**24 - 33 + over)),
], ids=["fields", "enumerators", "attributes"])
def test_limit_that_is_too_large_for_the_corpus(make, over, read, tmp_path):
    """Past the limit, the second copy of the header serves."""
    data, second = two_copies(make(over))
    path = tmp_path / "large.hlog"
    path.write_bytes(data)
    assert (read(path)["fields"] == second["output"]["fields"]) == bool(over)

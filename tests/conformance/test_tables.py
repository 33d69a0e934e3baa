"""As test_rules.py, for the feature `tables`, the name of an only table, and arrays of numbers."""

import functools

import pytest

import payloads
import sections
from forge import BLOCK, FOOTER, INDEX, SUMMARY, Image, field
from model import ARRAY_TAG, TYPE_NUMBERS, Log, Tables, string, u64
from programs import by_library, by_verifier, differences, written

FIRST = (0, 0, 1)
# Where the second table's part of a summary starts: its Records, Empty and Unnamed, then bounds.
HITS = 136 + 2 * 16
BYTE = {"name": "n", "type": "uint8"}
KEY = {"name": "id", "type": "uint64", "key": True}
FAULTY_ENDINGS = [("closed", "damaged"), ("synced", "damaged"), ("unsynced", "unclosed")]


@pytest.fixture(params=[by_verifier, by_library], ids=["verifier", "library"])
def read(request, tmp_path):
    def report(image):
        path = tmp_path / "edited.hlog"
        path.write_bytes(image.encode())
        return request.param(path)
    return report


def check(found, expected):
    assert not differences(expected, found), (found.get("damage"), found.get("error"))


def verdict(expected):
    return {key: expected[key] for key in ("state", "records", "histories")}


def unreadable(state):
    return {"state": state, "records": None}


@functools.cache
def blocks(ending, **options):
    log, run = sections.log_for(2, **options)
    if ending == "closed":
        run.close()
    elif ending == "synced":
        run.sync(0)
    return log, written(log)


def with_first_block(payload, ending, codec=payloads.RAW, **options):
    log, data = blocks(ending, **options)
    image = Image(data)
    image.recode(image.block(*FIRST), codec, payload)
    return image, log


@pytest.mark.parametrize("name", sections.GOOD)
def test_good_payload_is_read(name, read):
    image, log = with_first_block(sections.GOOD[name], "unsynced")
    check(read(image), log.expected())


@pytest.mark.parametrize("name", sections.GOOD_KEYLESS)
def test_good_keyless_payload_is_read(name, read):
    image, log = with_first_block(sections.GOOD_KEYLESS[name], "unsynced", keyed=False)
    check(read(image), log.expected())


@pytest.mark.parametrize("name", sections.BAD)
@pytest.mark.parametrize("ending, state", FAULTY_ENDINGS[1:])
def test_bad_payload_is_damaged_or_torn(name, ending, state, read):
    image, log = with_first_block(sections.BAD[name], ending)
    check(read(image), log.expected(state, [FIRST]))


@pytest.mark.parametrize("name", sections.BAD_KEYLESS)
@pytest.mark.parametrize("ending, state", FAULTY_ENDINGS)
def test_bad_keyless_payload_is_damaged_or_torn(name, ending, state, read):
    image, log = with_first_block(sections.BAD_KEYLESS[name], ending, keyed=False)
    check(read(image), log.expected(state, [FIRST]))


@pytest.mark.parametrize("name", sections.UNTRUE)
@pytest.mark.parametrize("ending", ["closed", "unsynced"])
def test_untrue_payload_is_damage_even_above_the_mark(name, ending, read):
    image, log = with_first_block(sections.UNTRUE[name], ending)
    check(read(image), verdict(log.expected("damaged", [FIRST])))


def test_boolean_of_a_later_table_is_checked(read):
    payload = sections.payload(second=sections.hits(rows=[(1, 1), (1, 0), (7, 2)]))
    image, log = with_first_block(payload, "unsynced")
    image.block(*FIRST).header.put(SUMMARY + HITS + 48, 2)
    check(read(image), verdict(log.expected("damaged", [FIRST])))


def test_block_may_be_cut_inside_its_list_of_sections(read):
    image, log = with_first_block(sections.payload(), "synced")
    image.split(image.block(*FIRST), 13)
    check(read(image), log.expected())


@pytest.mark.parametrize("ending", ["closed", "unsynced"])
@pytest.mark.parametrize("payload, options", [
    (sections.payload(), {"codec": payloads.BY_COLUMNS}),
    (sections.payload(second=(3, sections.hits()[1])), {}),
    (sections.payload(second=sections.hits_by_columns()), {"compression": "none"}),
], ids=["of the block", "3", "without the feature"])
def test_codec_is_refused(payload, options, ending, read):
    check(read(with_first_block(payload, ending, **options)[0]), unreadable("refused"))


SUMMARIES = {
    "a record more": (True, {HITS: 1}),
    "records past 1 GiB": (True, {HITS: 2**27}),
    "records whose bytes wrap around": (True, {HITS: pow(9, -1, 2**64)}),
    "fewer records than histories with them": (True, {HITS: -2}),
    "an empty history more": (True, {HITS + 8: 1}),
    "more empty histories than there are": (True, {HITS + 8: 3}),
    "another number of unnamed histories": (True, {HITS + 8: -1, HITS + 16: 1}),
    "an empty history without a key": (False, {HITS + 8: 1, HITS + 16: -1}),
    "an unnamed history more without a key": (False, {HITS + 16: 1}),
}


@pytest.mark.parametrize("keyed, steps", SUMMARIES.values(), ids=SUMMARIES)
@pytest.mark.parametrize("ending, state", FAULTY_ENDINGS[1:])
def test_false_counts_of_a_later_table(keyed, steps, ending, state, read):
    log, data = blocks(ending, keyed=keyed)
    image = Image(data)
    for at, step in steps.items():
        image.block(*FIRST).header.add(SUMMARY + at, step)
    check(read(image), log.expected(state, [FIRST]))


@pytest.mark.parametrize("at", [HITS, HITS + 8, HITS + 32], ids=["records", "empty", "max"])
def test_later_table_is_compared_with_the_index(at, read):
    log, data = blocks("closed")
    image = Image(data)
    image.all(FOOTER)[0].payload.add(48 + 24 + at, 1)
    check(read(image), verdict(log.expected("damaged")))

    image = Image(data)
    image.block(*FIRST).header.add(SUMMARY + at, 1)
    check(read(image), verdict(log.expected("damaged", [FIRST])))


def test_entry_has_room_for_all_tables(read):
    log, data = blocks("closed")
    image = Image(data)
    [index], [footer] = image.all(INDEX), image.all(FOOTER)
    size, short = index.header.get(104), 24 + HITS
    index.payload[:] = index.payload[:short] + index.payload[size:size + short]
    index.header.put(104, short)
    footer.payload.put(48 + 16, 2 * short)
    check(read(image), log.expected("damaged"))


@pytest.mark.parametrize("over", [0, 1])
def test_limit_on_listed_histories(over, read):
    log = sections.new_log(keyed=False)
    run = log.open()
    run.append_unnamed(0, 2**21)
    run.close()
    image = Image(written(log))
    lengths = payloads.RAW, bytes([0, 0x80 + over, 0x80, 0x40])
    image.recode(image.block(*FIRST), payloads.RAW,
                 sections.payload(lengths, lengths, 2**20 + over, b""))
    check(read(image), log.expected("damaged", [FIRST]) if over else log.expected())


@functools.cache
def long_notes():
    """Seven notes and 2 bytes of lengths are a third of 16 MiB, rounded down, and 64 * 1003."""
    def log_of(notes):
        log = Tables({"a": [{"name": "note", "type": "text", "length": 808085}],
                      "b": [BYTE], "c": [BYTE]}, compression="fast")
        run = log.open()
        run.append(0, 0, [[[b""]] * notes, [], []])
        run.sync(0)
        return log
    return log_of(7), written(log_of(1))


@pytest.mark.parametrize("lengths, lost", [([7, 1], []), ([7, 0x81, 0], [FIRST])])
def test_limit_on_a_compressed_section(lengths, lost, read):
    log, data = long_notes()
    image = Image(data)
    [block] = image.all(BLOCK)
    block.header.put(SUMMARY + 8, 7)
    codec, section = payloads.by_rows(payloads.zstd(bytes(7 * 808085) + bytes(lengths)),
                                      len(lengths))
    forms = b"".join(map(payloads.u32, [codec, 1003, payloads.RAW, 2, payloads.RAW, 2]))
    image.recode(block, payloads.RAW, u64(1) + forms + section.ljust(1003, b"\0") + b"\0\1\0\1")
    check(read(image), log.expected("damaged" if lost else "unclosed", lost))


def closed(log, attributes=()):
    log.open(attributes=list(attributes)).close()
    return log


def numbered(count, fields=(BYTE,)):
    """The first is always the same."""
    return [("t0", [BYTE])] + [(f"t{at}", list(fields)) for at in range(1, count)]


def settings(tables):
    return u64(len(tables)) + string(tables[0][0]) + b"".join(
        string(name) + u64(len(fields)) + b"".join(
            field(f["name"], TYPE_NUMBERS[f["type"]], f.get("key", 0), shape=f.get("shape", ()))
            for f in fields) for name, fields in tables[1:])


@functools.cache
def most_tables():
    return written(closed(Tables(dict(numbered(64)))))


def with_settings(data):
    image = Image(most_tables())
    image.header.swap(string(settings(numbered(64))), string(data))
    return image


def wide(last):
    """Has 1793 bounded columns before its last table."""
    return numbered(8, [BYTE | {"shape": [300]}]) + [("last", [BYTE | {"shape": [last]}])]


GOOD_TABLES = {
    "64": numbered(64),
    "odd names": [("_", [BYTE]), ("n" * 255, [BYTE]), ("N9", [BYTE]), ("n9", [BYTE])],
    "2048 bounded columns": wide(255),
}
BAD_SETTINGS = {
    "none": b"",
    "0 tables": u64(0),
    "1 table": settings(numbered(1)),
    "65 tables": settings(numbered(65)),
    "cut short": settings(numbered(2))[:-1],
    "2049 bounded columns": settings(wide(256)),
    "a table without fields": settings(numbered(2, [])),
    "a field's name twice": settings(numbered(2, [BYTE, BYTE])),
    "a key in the second only": settings(numbered(2, [KEY])),
    "a bad first name": settings([("1", [BYTE]), ("b", [BYTE])]),
    **{f"the name {name[:9]!r}": settings(numbered(1) + [(name, [BYTE])])
       for name in ["", "t0", "9a", "a.b", "a b", "é", "a\n", "a\0", "n" * 256]},
}


@pytest.mark.parametrize("tables", GOOD_TABLES.values(), ids=GOOD_TABLES)
def test_good_tables_are_read(tables, read):
    check(read(with_settings(settings(tables))), closed(Tables(dict(tables))).expected())


def test_bytes_after_the_last_table_are_ignored(read):
    check(read(with_settings(settings(numbered(2)) + b"more")),
          closed(Tables(dict(numbered(2)))).expected())


@pytest.mark.parametrize("data", BAD_SETTINGS.values(), ids=BAD_SETTINGS)
def test_bad_settings_spoil_the_header(data, read):
    check(read(with_settings(data)), unreadable("damaged"))


def test_key_in_the_first_table_only_spoils_the_header(read):
    image = Image(blocks("closed")[1])
    image.header.swap(field("history", 8, flags=1), field("history", 8))
    check(read(image), unreadable("damaged"))


def test_unknown_grouping_spoils_the_header(read):
    image = Image(most_tables())
    image.header.put(48, 2)
    check(read(image), unreadable("damaged"))


@pytest.mark.parametrize("bits, intact", [([23, 52], True), ([7], False), ([30, 7], False),
                                          ([7, 30, 1], False)])
def test_precision_covers_all_tables(bits, intact, read):
    log = closed(Tables({"a": [{"name": "E", "type": "float32"}], "b": [BYTE],
                         "c": [{"name": "E", "type": "float64"}]}, precision={"a": 7, "c.E": 30}))
    image = Image(written(log))
    image.header.swap(string([7, 30]), string(bits))
    check(read(image), log.expected() if intact else unreadable("damaged"))


@pytest.mark.parametrize("kind, value, name", [
    ("text", "hits", "hits"), ("text", "records", "records"), ("text", "9", None),
    ("text", "", None), ("bytes", {"hex": b"hits".hex()}, None)])
def test_name_of_an_only_table(kind, value, name, read):
    """`name` is None if the attribute is an ordinary one."""
    image = Image(written(closed(Log([BYTE], name="old"))))
    image.header.swap(u64(4) + string("old"),
                      u64(4) + string(value) if kind == "text" else u64(5) + string("hits"))
    expected = closed(Log([BYTE], name=name or "records"),
                      [] if name else [["hlog.table", kind, value]]).expected()
    check(read(image), {"name": None} | expected)


@pytest.mark.parametrize("make", [lambda: Log([BYTE]), lambda: Tables(dict(numbered(2)))],
                         ids=["in a run", "with several tables"])
def test_name_elsewhere_is_an_ordinary_attribute(make, read):
    def log_with(name):
        log = make()
        attributes = [[name, "text", "hits"]]
        if isinstance(log, Tables):
            return closed(log, attributes)
        log.open().close(attributes)
        return log

    image = Image(written(log_with("some.table")))
    for data in image.header, image.all(FOOTER)[0].payload:
        data[:] = data.replace(b"some.table", b"hlog.table")
    check(read(image), {"name": None} | log_with("hlog.table").expected())


def test_only_tagged_bytes_are_arrays(read):
    values = [ARRAY_TAG, ARRAY_TAG + b"\0", ARRAY_TAG + b"\4", ARRAY_TAG + b"\1" + bytes(7),
              b"\x88" + ARRAY_TAG[1:] + b"\1", ARRAY_TAG + b"\1" + u64(-5)]
    log = closed(Log([BYTE]), [[f"a{at}", "bytes", {"hex": value.hex()}]
                               for at, value in enumerate(values)])
    check(read(Image(written(log))), log.expected() | {"arrays": [["a5", "int64", [-5]]]})

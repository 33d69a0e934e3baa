"""Logs of several tables."""

import functools

import payloads
import sections
from forge import SUMMARY, Image
from model import EXITS, Tables, string, u64
from programs import written

from .common import ENERGY, as_written, case, claims, counts_only, flipped, found, recoded, refused


def three_tables(keyed=True, **features):
    """Two blocks. The second has records in the last table only."""
    def key(name, kind):
        return [{"name": name, "type": kind, "key": True}] * keyed

    def rows(id_, sources, hits, crossings):
        id_ = [id_] * keyed
        return [[[*id_, 14.0 - at] for at in range(sources)],
                [[at - 1, *id_, 0.1 * (at % 3)] for at in range(hits)],
                [[*id_, b"out"]] * crossings]

    log = Tables({
        "source": [*key("id", "uint64"), ENERGY],
        "hits": [{"name": "cell", "type": "int16"}, *key("history", "int64"),
                 {"name": "E", "type": "float64"}],
        "crossings": [*key("id", "uint64"), {"name": "side", "type": "text", "length": 3}],
    }, **features)
    run = log.open()
    for history in (5, 1, 2, 0), (2, 1, 0, 1), (5, 0, 0, 0), (9, 0, 0, 0), (5, 0, 1, 1):
        run.append(0, history[0], rows(*history))
    if features:
        run.append(0, 11, rows(11, 1, 40, 20))
    run.append_unnamed(0, 1000)
    run.set_batch(0, 1)
    run.append(0, 2, rows(2, 0, 0, 2))
    return log, run


@case
def tables_keyed():
    """Three tables, whose keys differ in name, type and place. There are empty and unnamed
    histories, and ID 5 finishes three times, with records in different tables."""
    log, run = three_tables()
    run.close()
    return as_written(log)


@case
def tables_keyless():
    """Three tables without keys: only the lengths tell which records belong together."""
    log, run = three_tables(keyed=False)
    run.close()
    return as_written(log)


@case
def tables_compressed():
    """All three features. E keeps 7 bits in `source` and 20 in `hits`."""
    log, run = three_tables(compression="small", precision={"source.E": 7, "hits.E": 20})
    run.close()
    return as_written(log)


@case
def tables_unclosed():
    """No footer. The last section of the second block is torn, so that is in no table."""
    log, run = three_tables()
    run.flush(0)
    data = written(log)
    block = Image(data).block(0, 0, 2)
    at = block.offset + len(block.header) + len(block.payload) - 5
    return flipped(data, at), found(log, lost=[(0, 0, 2)])


def with_sections(forms, bad=(), **options):
    return recoded({name: (payloads.RAW, payload) for name, payload in forms.items()}, bad,
                   functools.partial(sections.log_for, **options))


@case
def tables_sections():
    """The same histories in each batch, in sections of each codec."""
    return with_sections(sections.GOOD)


@case
def damaged_tables():
    """Under good checksums, each batch but the last breaks a rule for a block of several tables."""
    bad = {name: payload for name, payload in sections.BAD.items() if payload}
    return with_sections(bad | {"no fault": sections.payload()}, bad)


@case
def damaged_tables_keyless():
    """The same without a key. The last two batches have no fault."""
    return with_sections(sections.BAD_KEYLESS | sections.GOOD_KEYLESS, sections.BAD_KEYLESS,
                         keyed=False)


@case
def damaged_tables_header():
    """Under good checksums, two tables have one name. Nothing can be read."""
    log = Tables({"hits": [ENERGY], "bits": [ENERGY]})
    log.open().close()
    image = Image(written(log))
    image.header.swap(b"bits", b"hits")
    return image.encode(), {"exit": EXITS["damaged"]}


@case
def tables_attribute():
    """With several tables, `hlog.table` is an ordinary attribute. Further bytes follow the
    tables in the feature's settings."""
    log = Tables({"a": [ENERGY], "b": [ENERGY]})
    log.open(attributes=[["some.table", "text", "hits"]]).close()
    image = Image(written(log))
    image.header.swap(b"some.table", b"hlog.table")
    image.header.add(image.header.index(u64(2) + string("a")) - 8, 8)
    log.runs[0].options["attributes"][0][0] = "hlog.table"
    return image.encode(), found(log)


@case
def refused_section_codec():
    """A section has codec 1234567."""
    data, _ = with_sections({"": sections.payload(second=(1234567, sections.hits()[1]))})
    return data, refused("1234567")


@case
def refused_tables_codec():
    """A block of several tables has codec 2 itself."""
    data, _ = recoded({"": (payloads.BY_ROWS, sections.payload())}, log_for=sections.log_for)
    return data, refused("2")


@case
def untrue_tables():
    """Each batch but the last has a fault in a block of several tables."""
    forms = sections.UNTRUE | {"no fault": sections.payload()}
    return counts_only(*with_sections(forms, sections.UNTRUE))


def summaries_with(faults, **options):
    """`faults` has changes to the second table's Records, Empty and Unnamed."""
    log, _ = sections.log_for(1, **options)
    image = Image(written(log))
    frames = {}
    for name, steps in faults.items():
        frames[name] = frame = image.block(0, 0, 1).moved_to(0)
        frame.payload.put(0, 0)  # So a reader that takes it loses the block.
        for at, step in enumerate(steps):
            frame.header.add(SUMMARY + 136 + 2 * 16 + 8 * at, step)
    return claims(log, image, frames)


@case
def invalid_table_counts():
    """Unclosed. Several frames claim to be the block, but only the last has an intact header."""
    return summaries_with({"another number of unnamed histories": [0, -1, 1],
                           "more records than bytes": [99],
                           "fewer records than histories with them": [-2]}, compression="none")


@case
def invalid_table_counts_keyless():
    """The same without a key."""
    return summaries_with({"an empty history": [0, 1, -1], "records over 1 GiB": [2**27]},
                          keyed=False)


@case
def invalid_listed_histories():
    """Without a key, a block lists 2^20 + 1 histories."""
    log = sections.new_log(keyed=False)
    run = log.open()
    run.append_unnamed(0, 2**21)
    run.close()
    image = Image(written(log))
    lengths = payloads.RAW, bytes([0, 0x81, 0x80, 0x40])
    image.recode(image.block(0, 0, 1), payloads.RAW,
                 sections.payload(lengths, lengths, 2**20 + 1, b""))
    return image.encode(), found(log, "damaged", [(0, 0, 1)])


@case
def invalid_listed_ids():
    """Unclosed. With a key, an unnamed history is listed, so the block is torn."""
    log, _ = sections.log_for(1)
    image = Image(written(log))
    image.recode(image.block(0, 0, 1), payloads.RAW, sections.BAD["an unnamed history is listed"])
    return image.encode(), found(log, lost=[(0, 0, 1)])


@case
def invalid_section_size():
    """Unclosed. A section of one of two tables decodes to 9 MiB, but has no padding, so its block
    is torn."""
    log = Tables({"a": [{"name": "note", "type": "text", "length": 2**20}], "b": [ENERGY]},
                 compression="fast")
    run = log.open()
    run.append(0, 0, [[[b""]], []])
    run.flush(0)
    image = Image(written(log))
    block = image.block(0, 0, 1)
    block.header.put(SUMMARY + 8, 9)
    section = payloads.by_rows(payloads.zstd(bytes(9 * 2**20) + bytes([9, 1])), 2)
    image.recode(block, payloads.RAW,
                 sections.payload(section, (payloads.RAW, bytes([0, 1])), 1, b""))
    return image.encode(), found(log, lost=[(0, 0, 1)])

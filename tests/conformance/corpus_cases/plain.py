"""Closed logs of one table without compression, and logs that every reader refuses."""

import math
import struct

from forge import BLOCK, FOOTER, INDEX, PAGE, ROOT, RUN_START, SUMMARY, Image, id_lists
from model import ARRAY_TAG, CODES, EXITS, Log, string, u64
from programs import written

from .common import (ENERGY, KEY, add_block, as_written, case, closed_log, flipped, found,
                     long_history, refused, tagged_blocks, three_blocks, two_runs, two_writers)


@case
def small():
    """The example of format.md: one block of three histories."""
    log = Log([KEY, ENERGY])
    run = log.open(attributes=[["seed", "int64", 42]])
    add_block(run, 1)
    run.close()
    return as_written(log)


@case
def types():
    """Each scalar type with its extremes, special floats, and text that is not UTF-8."""
    def values(name):
        if name.startswith("float"):
            least, most = (2.0**-149, 2.0**127) if name == "float32" else (5e-324, 2.0**1023)
            return [-math.inf, math.inf, math.nan, -0.0, least, most]
        bits = 1 if name == "boolean" else 8 * struct.calcsize(CODES[name])
        low = -2**(bits - 1) if name.startswith("int") else 0
        return [low, low + 2**bits - 1, 0, 1, 0x0102030405060708 % 2**(bits - 1), 0]

    fields = [{"name": name, "type": name} for name in CODES]
    fields.append({"name": "text", "type": "text", "length": 5})
    texts = [b"", b"fills", "µm".encode(), b"\xff\xfe", b"a\0b", b'"\\\n']
    rows = [[id_, *row] for id_, row in enumerate(zip(*map(values, CODES), texts))]
    return as_written(closed_log([KEY, *fields], rows))


@case
def nested():
    """Arrays, structures and enumerators, and a key that is not the first field."""
    hit = [{"name": "m", "type": "int16", "shape": [2, 3]},
           {"name": "cell", "type": "structure", "members": [{"name": "n", "type": "uint8"}]}]
    fields = [{"name": "particle", "type": "int8", "enumerators": [["photon", 2], ["none", -1]]},
              {"name": "hits", "type": "structure", "shape": [2], "members": hit}, KEY,
              {"name": "u", "type": "float64", "shape": [3], "unit": "cm"},
              {"name": "tags", "type": "text", "length": 2, "shape": [2]}]
    rows = [[2 - 3 * id_, *range(20 * id_, 20 * id_ + 14), id_, 0.5, -0.25, id_ / 8, b"a", b"bc"]
            for id_ in range(2)]
    return as_written(closed_log(fields, rows))


@case
def wide():
    """More columns than get bounds. The header and the block's header each pass one page."""
    names = [[f"material number {at:03}", at] for at in range(130)]
    fields = [KEY, {"name": "material", "type": "uint8", "enumerators": names},
              {"name": "bins", "type": "int16", "shape": [260]}]
    return as_written(closed_log(fields, [[id_, id_, *range(id_, id_ + 260)] for id_ in (1, 2)]))


@case
def attributes():
    """Each type of attribute. One given at close replaces one given at the start."""
    log = Log([KEY, ENERGY])
    run = log.open(attributes=[["Z", "int64", -7], ["big", "uint64", 2**64 - 1],
                               ["k", "float64", 0.5], ["é", "text", "ü"]])
    run.close([["k", "float64", 1.25], ["state", "bytes", {"hex": "00ff41"}]])
    return as_written(log)


@case
def signed_key():
    """An ID is the key's bits, so negative keys come last."""
    keys = [-1, 5, -2**63, 0, 2**63 - 1]
    return as_written(closed_log([KEY | {"type": "int64"}, ENERGY], [[key, 1.0] for key in keys]))


@case
def empty():
    """A closed log without a block."""
    log = Log([KEY, ENERGY])
    log.open().close()
    return as_written(log)


@case
def empty_histories():
    """No record: runs of empty IDs with several strides, then a block with no payload."""
    log = Log([KEY, ENERGY])
    run = log.open()
    for id_ in 0, 1, 2, 300, 600, 900, 901, 2**64 - 1:
        run.append(0, id_, [])
    run.set_batch(0, 1)
    run.append_unnamed(0, 10**12)
    run.close()
    return as_written(log)


@case
def keyless():
    """No key: histories of several lengths, in the order in which they finished."""
    log = Log([ENERGY])
    run = log.open()
    for length in 3, 3, 0, 1, 2:
        run.append(0, 0, [[9.0 - length - at] for at in range(length)])
    run.close()
    return as_written(log)


@case
def grouping_unknown():
    """Only the unnamed histories count."""
    log = Log([ENERGY], grouping_known=False)
    run = log.open()
    run.append_each(0, [[3.0], [1.0], [2.0]])
    run.append_unnamed(0, 100)
    run.close()
    return as_written(log)


@case
def histories_unknown():
    """The number of finished histories is unknown."""
    return as_written(closed_log([KEY, ENERGY], [[1, 0.5], [2, 1.5]], histories_known=False))


@case
def repeated_ids():
    """ID 5 finishes three times in a block, again in the next, and in another batch."""
    log = Log([KEY, ENERGY])
    run = log.open()
    for id_, energies in (5, [4.0, 3.0]), (2, [0.5]), (5, []), (5, [1.0]):
        run.append(0, id_, [[id_, energy] for energy in energies])
    run.flush(0)
    run.append(0, 5, [[5, 1.0]])
    run.set_batch(0, 1)
    run.append(0, 5, [[5, 6.0]])
    run.close()
    return as_written(log)


@case
def threads():
    """Two threads. The stored order is not that of the file, and the index has two levels."""
    return two_writers(threads=2)


@case
def allocator_fetch_add():
    """Two ranks, with the fetch-add allocator."""
    return two_writers(ranks=2, allocator="fetch-add")


@case
def allocator_rma():
    """Two ranks, with the rma allocator."""
    return two_writers(ranks=2, allocator="rma")


@case
def allocator_shared_pointer():
    """Two ranks, with the shared pointer: the blocks do not know their offsets."""
    return two_writers(ranks=2, allocator="shared-pointer")


@case
def parts():
    """A block in two parts, with a record across the cut."""
    log, data, _ = long_history()
    return data, found(log)


@case
def holes_closed():
    """Two threads that each leave most of their extent unused."""
    log = Log([KEY, ENERGY])
    run = log.open(threads=2)
    for writer in 0, 1:
        add_block(run, 3 * writer, writer)
    run.close()
    return as_written(log)


@case
def resumed():
    """Two closed runs. The second replaces an attribute."""
    return two_runs()


@case
def rolled_back():
    """The second run drops batch 1 of the first, and writes it anew."""
    return two_runs(rollback_to_batch=0)


@case
def longer_headers():
    """More bytes wherever a later writer may add them, undefined flags, and an attribute of an
    unknown type."""
    log, data = three_blocks()
    image, more = Image(data), b"from a later writer....."
    image.header.put(48, 1 << 40)
    image.header.swap(string("id") + string("") + u64(8, 1), string("id") + string("") + u64(8, 9))
    end = image.header.index(b"MeV") + 3 + 5 * 8
    image.header[end:] = u64(1) + string("new") + u64(77) + string("value") + more
    for slot in image.slots:
        slot[80:104] = more
    [index], [footer] = image.all(INDEX), image.all(FOOTER)
    size = index.header.get(104)
    index.payload[:] = b"".join(index.payload[at:at + size] + more
                                for at in range(0, len(index.payload), size))
    index.header.add(104, len(more))
    footer.payload.put(48 + 16, len(index.payload))
    footer.payload[40:48 + size] = string(footer.payload[48:48 + size] + more)
    for frame in image.frames:
        frame.header += more
        frame.header.put(22, 1 << 9, 2)
        if frame.kind not in (BLOCK, INDEX):
            frame.payload += more
    return image.encode(), found(log)


@case
def precision():
    """E keeps 7 bits, r.x 15, r.y 30 and u all. A subnormal is not rounded, and the greatest
    float is rounded down."""
    place = [{"name": name, "type": "float64"} for name in "xy"]
    fields = [KEY, ENERGY, {"name": "r", "type": "structure", "shape": [2], "members": place},
              {"name": "u", "type": "float64", "shape": [2]}]
    values = [0.1, -math.pi, math.nan, -math.inf, 1.7976931348623157e308, 1.23456789e-310]
    rows = [[id_, 1 + id_ * 1365 / 4096, *[value] * 6] for id_, value in enumerate(values)]
    return as_written(closed_log(fields, rows, precision={"E": 7, "r": 15, "r.y": 30}))


@case
def named_table():
    """An only table with a name, and an array of each type as an attribute. `odd` has the tag of an
    array, but not the size."""
    log = Log([KEY, ENERGY], name="hits")
    run = log.open(attributes=[["cells", "int64[]", [-1, 7]], ["none", "uint64[]", []],
                               ["odd", "bytes", {"hex": "8941525241590a0100"}],
                               ["seeds", "uint64[]", [2**64 - 1]]])
    add_block(run, 1)
    run.close([["groups", "float64[]", [1e-11, 0.625, 20.0]]])
    return as_written(log)


@case
def zeros():
    """A column's min is -0.0 and its max 0.0, in either order. Another has only NaNs."""
    fields = [{"name": name, "type": "float32"} for name in "abc"]
    return as_written(closed_log(fields, [[0.0, -0.0, math.nan], [-0.0, 0.0, math.nan]]))


@case
def attributes_lookalike():
    """Only `real` is an array of numbers, and `hlog.table` is no valid name."""
    values = [ARRAY_TAG + b"\4", b"\x88" + ARRAY_TAG[1:] + b"\1"]
    given = [[f"a{at}", "bytes", {"hex": value.hex()}] for at, value in enumerate(values)]
    log = Log([ENERGY])
    given.append(["real", "int64[]", [5]])
    log.open(attributes=given + [["b", "text", "8 bytes."], ["hlog.tabl_", "text", "9"]]).close()
    image = Image(written(log))
    image.header.swap(b"hlog.tabl_", b"hlog.table")
    image.header.swap(b"8 bytes.", ARRAY_TAG + b"\1")
    log.runs[0].options["attributes"][3:] = [["b", "text", {"hex": ARRAY_TAG.hex() + "01"}],
                                             ["hlog.table", "text", "9"]]
    return image.encode(), found(log)


@case
def attributes_table_name():
    """`hlog.table` is an ordinary attribute if it is not text."""
    log = Log([ENERGY])
    log.open(attributes=[["some.table", "bytes", {"hex": b"hits".hex()}]]).close()
    image = Image(written(log))
    image.header.swap(b"some.table", b"hlog.table")
    log.runs[0].options["attributes"][0][0] = "hlog.table"
    return image.encode(), found(log)


@case
def strays():
    """Nothing leads to a required frame of an unknown kind, a second footer and a later run. The
    block has a varint of 10 bytes, an undefined flag in its summary, and the flag `required`."""
    log, image = tagged_blocks(1)
    [start], [block], [footer] = image.all(RUN_START), image.all(BLOCK), image.all(FOOTER)
    image.recode(block, 0, block.payload[:-3] + b"\x87" + b"\x80" * 8 + bytes([0, 2, 2]))
    block.header.put(22, 1, 2)
    block.header.put(SUMMARY + 128, 2)
    footer.payload.put(ROOT + 24 + 128, 2)
    image.append(footer).payload[40:ROOT + footer.payload.get(40)] = string(b"")
    image.new_frame(image.end(), 54321, flags=1)
    image.append(start).header.put(64, 1)
    return image.encode(), found(log)


@case
def listed_ids():
    """The index frame has the ID list of the spec's example, and one with cells of 8."""
    log = Log([KEY, ENERGY])
    run = log.open()
    for ids in [5, 6, 7, 14], [8, 23]:
        run.append_each(0, [[id_, 0.5] for id_ in ids])
        run.flush(0)
    run.close()
    image = Image(written(log))
    image.all(INDEX)[0].header[112:] = id_lists("0002000205 3601", "0300000101 02 ff")
    return image.encode(), found(log)


def rollbacks(*runs):
    """Each run is the last batch that it keeps, or None, and the batches that it writes."""
    log = Log([KEY, ENERGY])
    for number, (kept, batches) in enumerate(runs):
        run = log.open(rollback_to_batch=kept, attributes=[["job", "int64", number]])
        for batch in batches:
            run.set_batch(0, batch)
            run.append_each(0, [[number, batch / 2]])
        run.close()
    return log, written(log)


@case
def rolled_back_often():
    """Runs 1, 2 and 3 drop the batches from 3, 1 and 2 on. The lowest holds for run 0."""
    log, data = rollbacks((None, [0, 1, 2]), (2, []), (0, [1]), (1, []))
    return data, found(log)


@case
def rolled_back_by_footer():
    """The footer decides: only that of run 1 has the flag for a rollback, and only the run start
    of run 2."""
    log, data = rollbacks((None, [0, 1]), (0, [1]), (None, []))
    image = Image(data)
    _, second, third = image.all(RUN_START)
    second.payload.add(48, -1)
    third.payload.add(48, 1)
    return image.encode(), found(log)


@case
def rolled_back_faults():
    """A block and an index frame fail their checksums, but all that they hold is rolled back. That
    is no damage."""
    log, data = rollbacks((None, [0, 1]), (None, [1, 2]), (0, []))
    image = Image(data)
    for frame in image.block(0, 0, 2), image.all(INDEX)[1]:
        data = flipped(data, frame.offset + PAGE - 1)
    return data, found(log)


def refused_after(edit, names):
    image = Image(small()[0])
    edit(image)
    return image.encode(), refused(names)


@case
def refused_feature():
    """The header requires a feature that no reader knows."""
    def edit(image):
        image.header[56:64] = u64(1) + string("time-travel")
    return refused_after(edit, "time-travel")


@case
def refused_version():
    """Version 1234567 of the format."""
    return refused_after(lambda image: image.header.put(24, 1234567, 4), "1234567")


@case
def refused_checksum():
    """Checksum algorithm 1234567, so no copy of the header seems intact."""
    data, expected = refused_after(lambda image: image.header.put(28, 1234567, 4), "1234567")
    return flipped(flipped(data, 8), PAGE + 8), expected


@case
def refused_codec():
    """The block has codec 1234567."""
    return refused_after(lambda image: image.all(BLOCK)[0].header.put(132, 1234567, 4), "1234567")


@case
def refused_record_type():
    """The block has record type 1234567."""
    return refused_after(lambda image: image.all(BLOCK)[0].header.put(128, 1234567, 4), "1234567")


@case
def refused_codec_without_feature():
    """The block has codec 2, but the header lacks `compression`."""
    return refused_after(lambda image: image.all(BLOCK)[0].header.put(132, 2, 4), "2")


@case
def refused_magic():
    """Both copies of the header lack the magic, so it is not a log."""
    return flipped(flipped(empty()[0], 1), PAGE + 1), {"exit": EXITS["refused"]}


@case
def refused_not_a_log():
    """A text file."""
    return b"id,E\n1,0.5\n", {"exit": EXITS["refused"]}

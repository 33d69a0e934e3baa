"""How each file of spec/corpus came about. What a reader must find comes from the model, never
from a reader."""

import functools
import itertools
import math
import random
import struct
import tempfile
from pathlib import Path

import payloads
import sections
from forge import BLOCK, FOOTER, INDEX, PAGE, RUN_START, Image
from model import CODES, EXITS, Log, Tables, string, u64
from programs import BUILD, recover, written

KEY = {"name": "id", "type": "uint64", "key": True}
ENERGY = {"name": "E", "type": "float32", "unit": "MeV"}
CASES = {}


def case(make):
    """`make` returns a file and what is expected of it. Its docstring goes into the JSON."""
    CASES[make.__name__.replace("_", "-")] = make
    return make


def found(log, state=None, lost=()):
    output = log.expected(state, lost)
    return {"exit": EXITS[output["state"]], "output": output}


def refused(names):
    return {"exit": EXITS["refused"], "names": names}


def as_written(log):
    return written(log), found(log)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]


def recovered(data):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "log.hlog"
        path.write_bytes(data)
        recover(path).check_returncode()
        return path.read_bytes()


def add_block(run, first, writer=0, stride=1):
    """Three histories: of two records, of none and of one."""
    for step, length in enumerate([2, 0, 1]):
        id_ = first + step * stride
        run.append(writer, id_, [[id_, id_ + at / 2] for at in range(length)])
    run.flush(writer)


def three_blocks(closed=True, synced=False):
    log = Log([KEY, ENERGY])
    run = log.open()
    for first in 1, 4, 7:
        add_block(run, first)
    if synced:
        run.sync(0)
    if closed:
        run.close()
    return log, written(log)


def closed_log(fields, rows, **flags):
    log = Log(fields, **flags)
    run = log.open()
    run.append_each(0, rows)
    run.close()
    return log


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


def two_writers(closed=True, **options):
    """Round-robin IDs, in two batches."""
    log = Log([KEY, ENERGY])
    run = log.open(**options)
    for batch in 0, 1:
        for writer in 1, 0:
            run.set_batch(writer, batch)
            add_block(run, writer + 6 * batch, writer, stride=2)
    if closed:
        run.close()
    launcher = ("mpiexec.mpich", "-n", str(run.ranks), BUILD / "write-run-mpi")
    return (written(log, launcher) if run.ranks > 1 else written(log)), found(log)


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
def unclosed_shared_pointer():
    """Two ranks and no footer: the scan must take frames whose offset is 0."""
    return two_writers(closed=False, ranks=2, allocator="shared-pointer")


def long_history(closed=True):
    log = Log([KEY, {"name": "note", "type": "text", "length": 1500}])
    run = log.open()
    run.append(0, 1, [[1, b"step %d" % step] for step in range(11)])
    run.flush(0)
    run.append(0, 2, [[2, b"short"]])
    if closed:
        run.close()
    data = written(log)
    return log, data, Image(data).block(0, 0, 1, part=1)


@case
def parts():
    """A block in two parts, with a record across the cut."""
    log, data, _ = long_history()
    return data, found(log)


@case
def torn_part():
    """The second part of an unsynced block is missing, so none of the block exists."""
    log, data, part = long_history(closed=False)
    return flipped(data, part.offset), found(log, lost=[(0, 0, 1)])


@case
def unclosed():
    """Three blocks, a marker and no footer."""
    log, data = three_blocks(closed=False, synced=True)
    return data, found(log)


@case
def unclosed_with_footer():
    """The footer was written but the slot was not, so the run is still open."""
    log, data = three_blocks()
    image = Image(data)
    older = min(image.slots, key=lambda slot: slot.get(32))
    image.slot[32:80] = u64(older.get(32) - 1) + older[40:80]
    return image.encode(), found(log, "unclosed")


@case
def holes():
    """Unclosed. Between its blocks lie zeros, junk, a frame with another file's ID, and a frame
    that states another offset."""
    log, data = three_blocks(closed=False)
    image = Image(data)
    second, third = image.block(0, 0, 2), image.block(0, 0, 3)
    foreign, misplaced = second.moved_to(second.offset), third.moved_to(third.offset)
    foreign.header.add(24, 1)
    misplaced.header.put(40, third.offset + PAGE)
    for decoy in foreign, misplaced:
        decoy.payload[8:12] = struct.pack("<f", -1)
    junk = third.offset + PAGE
    image.frames[-2:] = [foreign, misplaced, third.moved_to(junk + 2 * PAGE),
                         second.moved_to(junk + 3 * PAGE)]
    data = image.encode()
    data[junk:junk + PAGE] = b"\x89HLFRAME" * (PAGE // 8)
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


def with_torn_block():
    log, data = three_blocks(closed=False)
    return log, data, Image(data).block(0, 0, 2).offset + 400


@case
def torn():
    """The second of three unsynced blocks fails its checksum. That is no damage."""
    log, data, at = with_torn_block()
    return flipped(data, at), found(log, lost=[(0, 0, 2)])


@case
def recovered_late_block():
    """Recovered without a torn block, whose bytes arrived afterwards. It stays out."""
    log, data, at = with_torn_block()
    return flipped(recovered(flipped(data, at)), at), found(log, "closed", [(0, 0, 2)])


@case
def damaged_index_late_block():
    """As recovered-late-block, but the index is lost. The torn ranges keep the block out."""
    data, expected = recovered_late_block()
    expected = {"exit": EXITS["damaged"], "output": expected["output"] | {"state": "damaged"}}
    return flipped(data, Image(data).all(INDEX)[0].offset + 200), expected


@case
def cut_unclosed():
    """An unclosed log that ends inside its last block, which is torn."""
    log, data = three_blocks(closed=False)
    return data[:Image(data).block(0, 0, 3).offset + 310], found(log, lost=[(0, 0, 3)])


@case
def cut_closed():
    """A closed log that ends inside its last block, short of the committed length."""
    log, data = three_blocks()
    return data[:Image(data).block(0, 0, 3).offset + 310], found(log, "damaged", [(0, 0, 3)])


@case
def cut_header():
    """Only the first 100 bytes of a log. Nothing can be read."""
    return three_blocks()[1][:100], {"exit": EXITS["damaged"]}


def damaged(place, lost=(), **ending):
    log, data = three_blocks(**ending)
    return flipped(data, place(Image(data))), found(log, "damaged", lost)


@case
def damaged_header():
    """The first copy of the header lacks its magic. The second serves."""
    return damaged(lambda image: 1)


@case
def damaged_slot():
    """The current slot is not intact. A scan finds the footer."""
    return damaged(lambda image: (2 + image.slots.index(image.slot)) * PAGE + 64)


@case
def damaged_run_start():
    """The run-start frame is not intact. The footer's copy serves."""
    return damaged(lambda image: image.all(RUN_START)[0].offset + 110)


@case
def damaged_block():
    """One bit of the second block's padding is wrong. That block alone is lost."""
    return damaged(lambda image: image.block(0, 0, 2).offset + PAGE - 1, [(0, 0, 2)])


@case
def damaged_synced_block():
    """Unclosed. The second block is lost below its writer's mark, so it is not merely torn."""
    return damaged(lambda image: image.block(0, 0, 2).offset + 64, [(0, 0, 2)],
                   closed=False, synced=True)


@case
def damaged_index():
    """The index frame is not intact. A scan finds its blocks."""
    return damaged(lambda image: image.all(INDEX)[0].offset + 200)


@case
def damaged_footer():
    """The footer is not intact. The run is read as an open one."""
    return damaged(lambda image: image.all(FOOTER)[0].offset + 200)


def two_runs(first_closed=True, second_closed=True, **options):
    log = Log([KEY, ENERGY])
    run = log.open(attributes=[["job", "int64", 1], ["code", "text", "slab"]])
    add_block(run, 1)
    run.set_batch(0, 1)
    add_block(run, 4)
    if first_closed:
        run.close()
    run = log.open(attributes=[["job", "int64", 2]], **options)
    add_block(run, 5 if options else 7)
    if second_closed:
        run.close()
    return as_written(log)


@case
def resumed():
    """Two closed runs. The second replaces an attribute."""
    return two_runs()


@case
def resumed_after_crash():
    """A recovered run, then an open one."""
    return two_runs(first_closed=False, second_closed=False)


@case
def rolled_back():
    """The second run drops batch 1 of the first, and writes it anew."""
    return two_runs(rollback_to_batch=0)


@case
def rolled_back_unclosed():
    """The rollback of a run that is still open holds too."""
    return two_runs(second_closed=False, rollback_to_batch=0)


def with_unknown_frame(flags):
    log, data = three_blocks(closed=False)
    image = Image(data)
    last = image.frames.pop()
    decoy = last.moved_to(last.offset + PAGE)
    decoy.payload[8:12] = struct.pack("<f", -1)
    image.new_frame(last.offset, 54321, flags, bytes(PAGE - 104) + decoy.encode())
    image.frames.append(last.moved_to(image.end()))
    return log, image.encode()


@case
def unknown_frame():
    """Unclosed, with an optional frame of an unknown kind, whose payload looks like a block."""
    log, data = with_unknown_frame(flags=0)
    return data, found(log)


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
def refused_frame():
    """Unclosed, with a required frame of kind 54321."""
    return with_unknown_frame(flags=1)[1], refused("54321")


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
def refused_not_a_log():
    """A text file."""
    return b"id,E\n1,0.5\n", {"exit": EXITS["refused"]}


def tracks(**features):
    """Blocks of tracks, of three records, and of no record."""
    draw = random.Random(1)
    log = Log([KEY, {"name": "cell", "type": "int32"}, ENERGY, {"name": "w", "type": "float64"}],
              **features)
    run = log.open()
    for id_ in range(1000, 1030):
        energy = draw.randrange(2**12) / 64
        run.append(0, id_, [[id_, draw.choice([-7, 100003, 2**30]), energy, 1.0]
                            for _ in range(id_ % 5)])
    run.flush(0)
    run.append_each(0, [[id_, 5, 0.5, 1.0] for id_ in (1, 2, 3)])
    run.flush(0)
    run.append(0, 4, [])
    return log, run


@case
def compressed_fast():
    """As the library writes with `fast`: a block of tracks, a short one and one of no record."""
    log, run = tracks(compression="fast")
    run.close()
    return as_written(log)


@case
def compressed_unclosed():
    """Written with `small` and a precision, so with both features. No footer."""
    return as_written(tracks(compression="small", precision={"E": 5})[0])


def recoded(forms, bad=(), log_for=payloads.log_for):
    """A block for each form, in the batch of the same number."""
    log, run = log_for(len(forms))
    run.close()
    image = Image(written(log))
    for sequence, form in enumerate(forms.values(), start=1):
        image.recode(image.block(0, 0, sequence), *form)
    lost = [(0, 0, sequence) for sequence, name in enumerate(forms, start=1) if name in bad]
    batches = {str(batch): name for batch, name in enumerate(forms)}
    return image.encode(), {"batches": batches, **found(log, bad and "damaged", lost)}


@case
def compressed_streams():
    """The same records in each batch: raw and by both codecs, with every kind of stream."""
    return recoded(payloads.GOOD_STREAMS)


@case
def compressed_sequences():
    """The same records in each batch, in every encoding."""
    return recoded(payloads.GOOD_SEQUENCES)


@case
def compressed_chunks():
    """Which columns share a chunk: texts and arrays of over 16, also in an array of structures.
    The differences of the key wrap around. The second block has no record, so empty chunks."""
    hit = [{"name": "m", "type": "int16", "shape": [3, 6]}, {"name": "in", "type": "boolean"}]
    log = Log([KEY, {"name": "hits", "type": "structure", "shape": [2], "members": hit},
               {"name": "tags", "type": "text", "length": 2, "shape": [2]},
               {"name": "bins", "type": "uint8", "shape": [16]},
               {"name": "pins", "type": "structure", "shape": [17], "members": hit[1:]}],
              compression="fast")
    rows = [[id_, *range(at, at + 18), at, *range(-at - 18, -at), 1 - at, b"a", b"b%d" % at,
             *range(at, at + 16), *([at, 1, 0] * 6)[:17]] for at, id_ in enumerate([1, 2**64 - 2])]
    run = log.open()
    run.append_each(0, rows)
    run.flush(0)
    run.append(0, 5, [])
    run.close()

    ends = list(itertools.accumulate([8, 36, 1, 36, 1, 4] + [1] * (16 + 17)))
    chunks = [payloads.DIFFERENCES + payloads.PLAIN + payloads.stream(u64(2, 5))]
    for start, end in zip(ends, ends[1:]):
        values = b"".join(log.pack([row])[start:end] for row in rows)
        chunks.append(payloads.PLAIN + payloads.stream(values))
    image = Image(written(log))
    image.recode(image.block(0, 0, 1), *payloads.chunked(chunks, b""))
    image.recode(image.block(0, 0, 2), *payloads.chunked([b""] * len(chunks), bytes([5, 1])))
    return image.encode(), found(log)


@case
def compressed_parts():
    """A compressed block in two parts, cut inside a stream."""
    log, run = payloads.log_for(1)
    run.sync(0)
    image = Image(written(log))
    image.recode(image.block(0, 0, 1), *payloads.GOOD["by rows, in Zstandard"])
    image.split(image.block(0, 0, 1), 20)
    return image.encode(), found(log)


def padded_to_the_limit(short_by):
    """R + T is 16 MiB + 64 * 1364."""
    log = Log([{"name": "note", "type": "text", "length": 992030}], compression="fast")
    run = log.open()
    run.append(0, 0, [[b"step %d" % step] for step in range(17)])
    run.close()
    image = Image(written(log))
    [block] = image.all(BLOCK)
    assert len(block.payload) >= 1364 and not any(block.payload[1300:])
    image.recode(block, block.header.get(132, 4), block.payload[:1364 - short_by])
    return log, image.encode()


@case
def compressed_padding():
    """A block of over 16 MiB, whose payload is padded to just the size that this needs."""
    log, data = padded_to_the_limit(short_by=0)
    return data, found(log)


@case
def damaged_padding():
    """As compressed-padding, but with a byte of padding too few."""
    log, data = padded_to_the_limit(short_by=1)
    return data, found(log, "damaged", [(0, 0, 1)])


def all_but_one_bad(bad):
    return recoded(bad | {"no fault": payloads.by_columns()}, bad)


@case
def damaged_payloads():
    """Under good checksums, each batch but the last breaks a rule for a compressed payload."""
    return all_but_one_bad(payloads.BAD_PAYLOADS)


@case
def damaged_streams():
    """Under good checksums, each batch but the last breaks a rule for a stream."""
    return all_but_one_bad(payloads.BAD_STREAMS)


@case
def damaged_sequences():
    """Under good checksums, each batch but the last breaks a rule for a sequence."""
    return all_but_one_bad(payloads.BAD_SEQUENCES)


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

"""Logs that a crash left open, and logs that were harmed afterwards."""

import struct

from forge import FOOTER, INDEX, MARKER, PAGE, ROOT, RUN_START, SUMMARY, Image, sealed_header
from model import EXITS, Log, u64
from programs import written

from .common import (ENERGY, KEY, add_block, case, decoy_of, flipped, found, long_history,
                     named_case, one_fault_each, recovered, refused, tagged_blocks, three_blocks,
                     two_runs, two_writers)


@case
def unclosed_shared_pointer():
    """Two ranks and no footer: the scan must take frames whose offset is 0."""
    return two_writers(closed=False, ranks=2, allocator="shared-pointer")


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


@case
def resumed_after_crash():
    """A recovered run, then an open one."""
    return two_runs(first_closed=False, second_closed=False)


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
def refused_frame():
    """Unclosed, with a required frame of kind 54321."""
    return with_unknown_frame(flags=1)[1], refused("54321")


def one_block_with(harm, lost=()):
    log, image = tagged_blocks(1)
    return harm(image), found(log, "damaged", lost)


def flipping(place):
    return lambda image: flipped(image.encode(), place(image))


def slot_offset(image, current=True):
    return (2 + (image.slots.index(image.slot) ^ (not current))) * PAGE


def slot_changed(at, step):
    def harm(image):
        image.slot.add(at, step)
        return image.encode()
    return harm


for name, about, *arguments in [
    ("header-checksum", "One bit of a field's name is wrong in the first copy of the header.",
     flipping(lambda image: image.header.index(b"hit"))),
    ("header-copy", "One bit is wrong in the second copy of the header.",
     flipping(lambda image: 2 * PAGE - 1)),
    ("slot-checksum", "One bit is wrong in the last byte that the current slot's checksum covers.",
     flipping(lambda image: slot_offset(image) + 511)),
    ("slot-magic", "The current slot lacks its magic.", flipping(slot_offset)),
    ("slot-older", "The slot that is not current fails its checksum.",
     flipping(lambda image: slot_offset(image, current=False) + 100)),
    ("slot-foreign", "The current slot has another file's ID.", slot_changed(16, 1)),
    ("slot-length", "The committed length is past the end of the file.", slot_changed(72, PAGE)),
    ("frame-checksum", "One bit of Open batch is wrong in the block's header.",
     flipping(lambda image: image.block(0, 0, 1).offset + 96), [(0, 0, 1)]),
    ("frame-magic", "The block lacks its magic.",
     flipping(lambda image: image.block(0, 0, 1).offset), [(0, 0, 1)]),
]:
    named_case(f"damaged-{name}", about, one_block_with, *arguments)


@case
def damaged_header_long():
    """The first copy of a header of three pages ends with another log's header. The second copy
    serves, and the file ends there."""
    log, image = tagged_blocks(0)
    other = sealed_header(image.header)
    other.swap(b"hit", b"not")
    image.header.put(16, 3 * PAGE)
    header = sealed_header(image.header)
    return header[:2 * PAGE] + sealed_header(other) + header, found(log, "damaged")


@case
def unclosed_strays():
    """Not to be used: a block before the run start, one of another run, a part 1 that nothing
    leads to, a second claim to be the first block, and an index frame that has a mark."""
    log, image = tagged_blocks(1, closed=False)
    start, block = image.frames
    image.frames = [decoy_of(block).moved_to(start.offset)]
    image.slot.put(56, image.append(start).offset)
    image.append(decoy_of(block)).header.put(64, 1)
    image.append(decoy_of(block)).header.put(104, 1)
    image.append(block)
    image.append(decoy_of(block))
    image.new_frame(image.end(), INDEX).header.update({80: 2, 88: 2})
    return image.encode(), found(log)


@case
def torn_marks():
    """Writer 0 has a mark past its last block. Writer 1 has none, and lacks its first block. None
    of that is damage."""
    log = Log([KEY, ENERGY])
    run = log.open(threads=2)
    for first, writer in (1, 0), (4, 1), (7, 1):
        add_block(run, first, writer)
    run.sync(0)
    image = Image(written(log))
    image.all(MARKER)[0].header.put(88, 2)
    image.frames.remove(image.block(0, 1, 1))
    return image.encode(), found(log, lost=[(0, 1, 1)])


@case
def damaged_synced_last():
    """Unclosed. Only a marker, which is not the last frame, tells of the missing second block."""
    log, image = tagged_blocks(2, closed=False)
    first = image.block(0, 0, 1)
    del image.frames[1:]
    image.new_frame(first.offset, MARKER).header.update({80: 2, 88: 2})
    image.append(first)
    return image.encode(), found(log, "damaged", [(0, 0, 2)])


@case
def damaged_synced_payload():
    """Unclosed. The block at its writer's mark has an intact header, but not payload."""
    log, image = tagged_blocks(1, closed=False)
    image.new_frame(image.end(), MARKER).header.update({80: 1, 88: 1})
    at = image.block(0, 0, 1).offset + PAGE - 1
    return flipped(image.encode(), at), found(log, "damaged", [(0, 0, 1)])


@case
def damaged_open_run_start():
    """The start of the open second run is not intact, so its rollback and attribute are lost."""
    log = Log([KEY, ENERGY])
    run = log.open()
    run.set_batch(0, 1)
    add_block(run, 1)
    run.close()
    run = log.open(attributes=[["job", "int64", 2]], rollback_to_batch=0)
    add_block(run, 4)
    data = written(log)
    run.options |= {"attributes": [], "rollback_to_batch": None}
    return flipped(data, Image(data).all(RUN_START)[1].offset + 110), found(log, "damaged")


@case
def damaged_slot_run_starts():
    """A slot is not intact. Of run 0 the footer counts, though a run start follows it. Of the open
    run 1, the later of two run starts counts."""
    log = Log([KEY, ENERGY])
    log.open().close([["a", "text", "good"]])
    log.open(attributes=[["b", "text", "good"]])
    image = Image(written(log))
    _, second = image.all(RUN_START)
    image.append(second)
    second.payload.swap(b"good", b"evil")
    image.append(second).header.put(64, 0)
    return flipped(image.encode(), slot_offset(image)), found(log, "damaged")


@case
def damaged_index_rolled_back():
    """The index frame of run 0 is not intact. That is damage, since one of its batches stays."""
    data, expected = two_runs(rollback_to_batch=0)
    expected = {"exit": EXITS["damaged"], "output": expected["output"] | {"state": "damaged"}}
    return flipped(data, Image(data).all(INDEX)[0].offset + PAGE - 1), expected


@case
def damaged_index_range():
    """The index frame for blocks 2 to 4 is lost. The scan must not take blocks 1 and 5 again, a
    block of another run, nor block 3, which lies past the footer. A torn range is another
    writer's."""
    log, image = tagged_blocks(5)
    [index], [footer] = image.all(INDEX), image.all(FOOTER)
    size, third = index.header.get(104), image.block(0, 0, 3)
    index.payload[size:size + 24] = u64(INDEX, index.offset + PAGE, 3 * size)
    index.payload.update({0: 3, 8: 9, 16: 12, 24: 6, 48: 3, 80: 4}, size + 24)
    del index.payload[2 * size:4 * size], index.header[112:]
    footer.payload.put(ROOT + 16, 3 * size)
    footer.payload[ROOT + size:ROOT + size + 8] = u64(1, 1, 1, 5)
    image.append(third)
    third.header.put(64, 1)
    return image.encode(), found(log, "damaged", [(0, 0, 3)])


@case
def damaged_frames():
    """Closed. Each batch but the last has a frame whose checksums hold, but which is not the one
    that its entry means."""
    def header_with(at, value, size=8):
        return lambda image, block: block.header.put(at, value, size)

    def resize(image, block):
        payload, at = image.entry(block)
        payload.add(at + 16, 1)

    return one_fault_each({
        "another file's ID": header_with(24, 0),
        "another offset": header_with(40, PAGE),
        "another run": header_with(64, 1),
        "a marker": header_with(20, MARKER, 2),
        "a required frame of an unknown kind": header_with(20, 1 << 16 | 54321, 4),
        "another summary": lambda image, block: block.header.update({104: 1, 112: 0, 120: 0},
                                                                    SUMMARY),
        "another size": resize,
    }, "damaged")


@case
def unclosed_later_frame():
    """A frame of an unknown kind has only an undefined flag, so it is skipped."""
    log, image = tagged_blocks(0, closed=False)
    image.new_frame(image.end(), 54321, flags=2)
    return image.encode(), found(log)

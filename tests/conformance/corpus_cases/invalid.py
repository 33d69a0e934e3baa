"""Slots and frames that break a rule under good checksums, as only a faulty writer leaves them."""

import functools

from forge import BLOCK, FOOTER, INDEX, PAGE, ROOT, SUMMARY, Image, checksum
from model import Log, u64
from programs import written

from .common import (ENERGY, KEY, by_batch, case, claims, decoy_of, flipped, found, one_fault_each,
                     tagged_blocks)

ENTRY = 160 + 2 * 16
LENGTHS, EMPTY = bytes([2, 1, 1, 1]), bytes([7, 2, 2])


@case
def invalid_trailers():
    """Unclosed. Each batch but the last breaks a rule for a trailer, so its block is torn."""
    def set_trailer(trailer, image, block):
        image.recode(block, 0, block.payload[:-len(LENGTHS + EMPTY)] + trailer)

    return one_fault_each({name: functools.partial(set_trailer, trailer) for name, trailer in {
        "a length of 0": bytes([0, 1, 3, 1]) + EMPTY,
        "a repeat of 0": bytes([5, 0]) + LENGTHS + EMPTY,
        "lengths short of the records": bytes([1, 2]) + EMPTY,
        "lengths past the histories": bytes([1, 3]) + EMPTY,
        "too few empty IDs": LENGTHS + bytes([7, 1]),
        "too many empty IDs": LENGTHS + bytes([7, 3, 1]),
        "a run of no empty IDs": LENGTHS + bytes([7, 1, 0, 0, 2, 1]),
        "an empty ID of 2^64": LENGTHS + b"\xff" * 9 + bytes([1, 2, 1]),
        "a varint of 65 bits": LENGTHS + b"\x87" + b"\x80" * 8 + bytes([2, 2, 2]),
        "a varint of 11 bytes": LENGTHS + b"\x87" + b"\x80" * 9 + bytes([0, 2, 2]),
        "a byte after the end": LENGTHS + EMPTY + bytes(1),
    }.items()}, "unclosed", closed=False)


@case
def invalid_parts():
    """Unclosed. Each batch but the last breaks a rule for parts, so its block is torn."""
    def split(cut, first, second, image, block):
        part = image.split(block, cut)
        block.header.update(first)
        part.header.update(second)

    return one_fault_each({name: functools.partial(split, *how) for name, how in {
        "an empty first part": (0, {}, {}),
        "an empty last part": (99, {}, {}),
        "parts 0 and 2": (5, {}, {104: 2}),
        "two totals": (5, {}, {120: 99}),
        "two codecs": (5, {}, {128: 2 << 32}),
        "two summaries": (5, {}, {SUMMARY + 136: 0}),
        "two runs": (5, {}, {64: 1}),
        "a total too high": (5, {120: 41}, {120: 41}),
        "a total too low": (5, {120: 39}, {120: 39}),
    }.items()}, "unclosed", closed=False, compression="fast")


@case
def invalid_summaries():
    """Unclosed. Many frames claim to be the block, but only the last has an intact header."""
    log, image = tagged_blocks(1, closed=False, compression="fast")
    frames = {}
    for name, values in {
        "two blocks": {0: 2},
        "more records than bytes": {8: 4},
        "more histories than records": {16: 6},
        "fewer histories than empty ones": {16: 1},
        "over 2^20 empty histories": {16: 2**20 + 3, 24: 2**20 + 1},
        "two batches": {48: 1},
        "another block's": {64: 2, 80: 2},
        "another last block": {80: 2},
        "a sequence of 0": {80 - SUMMARY: 0, 64: 0, 80: 0},
        "residues out of order": {104: 2, 112: 1, 120: 0},
        "a residue as high as the stride": {104: 2, 112: 1, 120: 2},
        "a progression that does not fit": {128: 1},
        "a progression of no IDs": {8: 0, 16: 0, 24: 0, 88: 2, 96: 0, 104: 2, 128: 1},
        "a total past the limit": {120 - SUMMARY: 2**30 + 2**20 + 1},
        "records over 1 GiB": {120 - SUMMARY: 2**30 + 2**20, 8: 2**30 // 11 + 1},
    }.items():
        frames[name] = decoy_of(image.block(0, 0, 1))
        frames[name].header.update(values, SUMMARY)
    frames["a header short of its fields"] = short = decoy_of(image.block(0, 0, 1))
    del short.header[SUMMARY + ENTRY - 24 - 1:]
    return claims(log, image, frames)


@case
def invalid_mark():
    """Unclosed. The block's summary breaks a rule, but its mark counts, so the loss is damage."""
    log, image = tagged_blocks(1, closed=False)
    image.block(0, 0, 1).header.update({88: 1, SUMMARY: 2})
    return image.encode(), found(log, "damaged", [(0, 0, 1)])


@case
def invalid_frame_sizes():
    """Unclosed. Three frames would make a reader refuse the file, but for an `h` of 65537, an `h`
    of 103 and an `n` of 1 GiB + 1 MiB + 1."""
    log, image = tagged_blocks(1, closed=False)
    block = image.frames.pop()
    sizes = {block.offset + PAGE * at: pair
             for at, pair in enumerate([(65537, 0), (103, 0), (104, 2**30 + 2**20 + 1)])}
    for offset in sizes:
        image.new_frame(offset, 54321, flags=1)
    image.frames.append(block.moved_to(block.offset + 16 * PAGE))
    data = image.encode()
    for offset, (h, n) in reversed(sizes.items()):
        data.put(offset + 16, h, 4)
        data.put(offset + 48, n)
        data[offset + 8:offset + 16] = checksum(data[offset + 16:offset + h])
    return data, found(log)


@case
def invalid_frame_places():
    """The first block lies in the header's padding, and the second off a page boundary."""
    log, image = tagged_blocks(3)
    first, second = image.block(0, 0, 1), image.block(0, 0, 2)
    # A header of two pages moves all frames by two.
    image.frames = [frame.moved_to(frame.offset + 2 * PAGE)
                    for frame in image.frames if frame not in (first, second)]
    [index], [footer] = image.all(INDEX), image.all(FOOTER)
    odd = first.offset + 2 * PAGE + 8
    index.payload.update({8: PAGE, ENTRY + 8: odd, 2 * ENTRY + 8: image.block(0, 0, 3).offset})
    footer.payload.update({16: image.frames[0].offset, ROOT + 8: index.offset})
    image.slot[56:80] = u64(image.frames[0].offset, footer.offset, image.end())
    image.frames.append(second.moved_to(odd))
    image.header += first.moved_to(PAGE).encode()
    image.header.put(16, 2 * PAGE)
    return image.encode(), found(log, "damaged", [(0, 0, 1), (0, 0, 2)])


@case
def invalid_indexes():
    """Each batch but the last has an index frame of its own that is not intact. Its entry
    points nowhere, so only a reader that scans finds the block."""
    def entry_with(values):
        return lambda index: index.payload.update(values)

    def short_entries(index):
        del index.payload[-1]
        index.header.add(104, -1)

    faults = {
        "an entry of kind 3": entry_with({0: 3}),
        "records that do not fit": entry_with({16: 32}),
        "entries of 0 bytes": lambda index: index.header.put(104, 0),
        "entries that are too short": short_entries,
        "no entries": lambda index: index.payload.clear(),
        "another size": lambda index: (index.payload.extend(bytes(8)), index.header.add(104, 8)),
        "other counts": entry_with({24 + 8: 2}),
        "other batches": entry_with({24 + 40: 99, 24 + 48: 99}),
        "other IDs": entry_with({24 + 96: 11}),
        "another first block": entry_with({0: INDEX, 24 + 64: 1}),
        "another last block": entry_with({0: INDEX, 24 + 80: 99}),
        "other bounds": entry_with({24 + 136: 0}),
    }
    log, image = tagged_blocks(len(faults) + 1)
    [root] = image.all(INDEX)
    del root.header[112:]
    for batch, (name, spoil) in enumerate(faults.items()):
        index = image.index_above(root.payload, batch * ENTRY, ENTRY)
        index.payload.put(8, 0)
        spoil(index)
        if name != "another size":
            root.payload.put(batch * ENTRY + 16, len(index.payload))
    return image.encode(), by_batch([*faults, "no fault"]) | found(log, "damaged")


@case
def invalid_index_order():
    """The second and the third of four entries are swapped. A scan finds the blocks."""
    log, image = tagged_blocks(4)
    [index] = image.all(INDEX)
    del index.header[112:]
    entries = index.payload
    entries[ENTRY:3 * ENTRY] = entries[2 * ENTRY:3 * ENTRY] + entries[ENTRY:2 * ENTRY]
    return image.encode(), found(log, "damaged")


@case
def invalid_index_size():
    """The last entry has all its fields, but is short of `E` bytes. A scan finds the blocks."""
    log, image = tagged_blocks(2)
    [index], [footer] = image.all(INDEX), image.all(FOOTER)
    index.payload[ENTRY:ENTRY] = bytes(8)
    index.header.add(104, 8)
    footer.payload.add(ROOT + 16, 8)
    return image.encode(), found(log, "damaged")


@case
def invalid_footers():
    """A slot is not intact. Of many footers the second counts, since it is the last intact one.
    A block of run 2^20 is no part of the log."""
    log = Log([KEY, ENERGY])
    run = log.open()
    run.append_each(0, [[1, 0.5]])
    run.close([["footer", "text", "good"]])
    image = Image(written(log))
    [block], [footer] = image.all(BLOCK), image.all(FOOTER)
    image.append(footer)
    footer.payload.swap(b"good", b"evil")
    summary, description = ROOT + 24, ROOT + ENTRY + 8
    offsets = {}
    for name, values in {
        "an ending of 3": {0: 3},
        "a run before run 0": {24: PAGE},
        "no run start": {16: 0},
        "a run start after it": {16: 2**20},
        "a root of kind 3": {ROOT: 3},
        "a root whose records do not fit": {ROOT + 16: 11},
        "a root of no blocks": {ROOT: INDEX, summary: 0},
        "a root whose batches descend": {ROOT: INDEX, summary + 40: 1},
        "a root whose blocks descend": {ROOT: INDEX, summary + 64: 2},
        "no ranks": {description: 0},
        "2^32 writers": {description: 2**16, description + 8: 2**16},
        "an extent of 0": {description + 24: 0},
        "an extent of 4097": {description + 24: 4097},
        "an extent of 2 GiB": {description + 24: 2**31},
        "a rollback to before batch 0": {description + 48: 1},
    }.items():
        bad = image.append(footer)
        bad.payload.update(values)
        offsets[str(bad.offset)] = name
    image.append(block).header.put(64, 2**20)
    return flipped(image.encode(), 2 * PAGE), {"offsets": offsets} | found(log, "damaged")


@case
def invalid_slot_state():
    """The slot that is not current says 2, for neither open nor closed."""
    log, image = tagged_blocks(0)
    min(image.slots, key=lambda slot: slot.get(32)).put(40, 2)
    return image.encode(), found(log, "damaged")


@case
def invalid_slot_footer():
    """The current slot names a footer, though run 0 is open."""
    log, image = tagged_blocks(0, closed=False)
    image.slot.put(64, PAGE)
    return image.encode(), found(log, "damaged")

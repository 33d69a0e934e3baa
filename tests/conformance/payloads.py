"""Compressed payloads made by hand: forms that the format allows, whether or not the library
writes them, and forms that break one rule each.

All are of the same records. Where it can, a faulty one gives just those to a reader that
overlooks its fault, so that no other check makes up for it.
"""

import zstandard

from model import Log, u64

RAW, BY_COLUMNS, BY_ROWS = range(3)
PLAIN, PLANES, DIFFERENCES, DICTIONARY, REPEATS = (bytes([number]) for number in range(5))

FIELDS = [{"name": "n", "type": "uint16"}, {"name": "tag", "type": "text", "length": 12}]
NUMBERS = [7, 7, 7, 9, 9, 8]
ROWS = [[number, b"a"] for number in NUMBERS]
RECORDS = Log(FIELDS).pack(ROWS)
TAGS = b"a".ljust(12, b"\0") * len(ROWS)
TRAILER = bytes([3, 2])


def u16s(*values):
    return b"".join(value.to_bytes(2, "little") for value in values)


def u32(value):
    return value.to_bytes(4, "little")


def stream(data):
    """`data` is what follows the size, whichever kind of stream that makes."""
    return u32(len(data)) + bytes(data)


def zstd(data, **options):
    return zstandard.ZstdCompressor(**options).compress(data)


def plain(*values):
    return PLAIN + stream(u16s(*values))


def planes(*values):
    return PLANES + stream(u16s(*values)[0::2]) + stream(u16s(*values)[1::2])


def dictionary(known, indices, others=b""):
    return DICTIONARY + bytes([len(known)]) + u16s(*known) + stream(indices) + others


def repeats(bits, fresh):
    return REPEATS + stream([bits]) + fresh


def by_columns(numbers=plain(*NUMBERS), tags=PLAIN + stream(TAGS), trailer=stream(TRAILER),
               trailer_bytes=len(TRAILER), sizes=None):
    sizes = b"".join(map(u32, sizes or [len(numbers), len(tags)]))
    return BY_COLUMNS, u64(trailer_bytes) + sizes + numbers + tags + trailer


def chunked(chunks, trailer):
    sizes = b"".join(u32(len(chunk)) for chunk in chunks)
    return BY_COLUMNS, u64(len(trailer)) + sizes + b"".join(chunks) + stream(trailer)


def by_rows(data, trailer_bytes=len(TRAILER)):
    return BY_ROWS, u64(trailer_bytes) + stream(data)


def with_tags(data):
    return by_columns(tags=PLAIN + stream(data))


def longer(block, more):
    return block[0], block[1] + more


def shorter(block, fewer):
    return block[0], block[1][:-fewer]


def with_dictionary_id(frame):
    """Of a single segment, so the ID follows the descriptor."""
    return frame[:4] + bytes([frame[4] | 1, 77]) + frame[5:]


# The sequence that format.md shows.
EXAMPLE = repeats(0x29, DIFFERENCES + PLANES + stream([14, 4, 1]) + stream([0]))
STEPS = [14, 0, 0, 4, 0, 1]
SKIPPABLE = u32(0x184D2A50) + stream(b"hi")
CHECKED, UNSIZED = zstd(TAGS, write_checksum=True), zstd(TAGS, write_content_size=False)

GOOD_STREAMS = {
    "a raw block": (RAW, RECORDS + TRAILER),
    "by rows, stored": by_rows(RECORDS + TRAILER),
    "by rows, in Zstandard": by_rows(zstd(RECORDS + TRAILER)),
    "by rows, padded": longer(by_rows(RECORDS + TRAILER), b"more"),
    "by columns, padded": longer(by_columns(), b"more"),
    "a Zstandard frame with a checksum": with_tags(CHECKED),
    "a Zstandard frame that does not state its size": with_tags(UNSIZED),
    "three Zstandard frames, one skippable": with_tags(zstd(TAGS[:9]) + SKIPPABLE + zstd(TAGS[9:])),
}

GOOD_SEQUENCES = {
    "plain": by_columns(),
    "planes": by_columns(planes(*NUMBERS), PLANES + stream(zstd(TAGS))),
    "differences": by_columns(DIFFERENCES + plain(*STEPS)),
    "a full dictionary": by_columns(dictionary([9, 7, 1000, 8], [1, 1, 1, 0, 0, 3])),
    "a dictionary that leaves values out": by_columns(
        dictionary([7], [0, 0, 0, 1, 255, 2], planes(9, 9, 8))),
    "an empty dictionary": by_columns(dictionary([], [0], plain(*NUMBERS))),
    "the example of repeats": by_columns(EXAMPLE),
    "four encodings deep": by_columns(
        repeats(0x2B, dictionary([7], [0, 0, 1, 1], DIFFERENCES + planes(18, 1)))),
}

BAD_PAYLOADS = {
    "no bytes": (BY_COLUMNS, b""),
    "an end inside the chunks' sizes": (BY_COLUMNS, by_columns()[1][:14]),
    "a chunk past the end": by_columns(sizes=[len(plain(*NUMBERS)), 2**32 - 1]),
    "a byte after a chunk's sequence": by_columns(plain(*NUMBERS) + b"\0"),
    "a sequence past its chunk's end": by_columns(sizes=[16, len(TAGS) + 6]),
    "no stream for the trailer": by_columns(trailer=b""),
    "a byte after the trailer": by_rows(RECORDS + TRAILER + b"\0", 3),
    "a trailer that does not parse": by_columns(trailer=stream([3, 1])),
    "a trailer of 1 GiB": by_columns(trailer=stream([3]), trailer_bytes=2**30),
    "a trailer whose size wraps around": by_rows(RECORDS[:-1], 2**64 - 1),
}

BAD_STREAMS = {
    "a size of 0": by_columns(PLANES + stream(NUMBERS) + stream([])),
    "a size above that of the bytes": by_columns(PLAIN + stream(zstd(u16s(*NUMBERS)))),
    "an end before the size is reached": shorter(by_rows(RECORDS + TRAILER), 1),
    "no Zstandard data": with_tags(TAGS[:-1]),
    "Zstandard data of a byte too few": with_tags(zstd(TAGS[:-1], write_content_size=False)),
    "Zstandard data of a byte too many": with_tags(zstd(TAGS + b"\0", write_content_size=False)),
    "a byte after the Zstandard frame": with_tags(zstd(TAGS) + b"\0"),
    "a Zstandard frame without its end": with_tags(CHECKED[:-4]),
    "a wrong Zstandard checksum": with_tags(CHECKED[:-1] + bytes([CHECKED[-1] ^ 1])),
    "a Zstandard dictionary": with_tags(with_dictionary_id(zstd(TAGS))),
}

BAD_SEQUENCES = {name: by_columns(numbers) for name, numbers in {
    "encoding 5": b"\5" + plain(*NUMBERS)[1:],
    "a plane too few": PLANES + stream(NUMBERS),
    "differences in differences": DIFFERENCES + DIFFERENCES + plain(28, 27, 0, 8, 7, 2),
    "a dictionary in differences": DIFFERENCES + dictionary([14, 0, 4, 1], [0, 1, 1, 2, 1, 3]),
    "a dictionary in a dictionary": dictionary([7], [0, 0, 0, 1, 1, 1],
                                               dictionary([9, 8], [0, 0, 1])),
    "repeats in repeats": repeats(0x3F, EXAMPLE),
    "no value for an index past the dictionary": dictionary([8, 7], [1, 1, 1, 2, 2, 0]),
    "an encoding for no values": dictionary([7, 9, 8], [0, 0, 0, 1, 1, 2], plain()),
    "a first value that repeats": repeats(0x2A, plain(7, 9, 8)),
    "a bit past the last value": repeats(0x69, plain(7, 9, 8)),
    "a bit and a value past the last": repeats(0x69, plain(7, 9, 8, 8)),
}.items()}

GOOD = GOOD_STREAMS | GOOD_SEQUENCES
BAD = BAD_PAYLOADS | BAD_STREAMS | BAD_SEQUENCES | {
    "a frame from before the standard": with_tags(bytes.fromhex("27b52ffd000080004861c00000"))}


def log_for(blocks, compression="fast"):
    """An open run with these records in each of its blocks, and block `b` in batch `b`."""
    log = Log(FIELDS, compression=compression)
    run = log.open()
    for batch in range(blocks):
        if batch > 0:
            run.set_batch(0, batch)
        run.append(0, 0, ROWS[:3])
        run.append(0, 0, ROWS[3:])
    return log, run

"""As payloads.py, for blocks of several tables.

All are of the same histories: four with the IDs 1, 3, 5 and 7, and two unnamed ones. A payload
here is its bytes alone, since the block's codec is always 0.
"""

from model import Tables, u64
from payloads import (BY_COLUMNS, BY_ROWS, PLAIN, RAW, by_rows, chunked, longer, stream, u32,
                      zstd)

IDS = bytes([1, 4, 2])
SOURCE_LENGTHS, HIT_LENGTHS = bytes([1, 2, 0, 2]), bytes([2, 1, 0, 2, 1, 1])
ROWS = {1: [[[1, 10]], [[1, 1], [1, 0]]], 3: [[[3, 30]], []], 5: [[], []], 7: [[], [[7, 1]]]}


def new_log(keyed=True, compression="fast"):
    key = {"name": "id", "type": "uint64"} | ({"key": True} if keyed else {})
    return Tables({"source": [key, {"name": "n", "type": "uint8"}],
                   "hits": [key | {"name": "history"}, {"name": "in", "type": "boolean"}]},
                  compression=compression)


def log_for(blocks, **options):
    """That many blocks of these histories, each in the batch of its number."""
    log = new_log(**options)
    run = log.open()
    for batch in range(blocks):
        run.set_batch(0, batch)
        for id_, rows in ROWS.items():
            run.append(0, id_, rows)
        run.append_unnamed(0, 2)
    run.flush(0)
    return log, run


def records(*rows):
    return b"".join(u64(id_) + bytes([value]) for id_, value in rows)


def source(lengths=SOURCE_LENGTHS):
    return RAW, records((1, 10), (3, 30)) + bytes(lengths)


def hits(lengths=HIT_LENGTHS, rows=((1, 1), (1, 0), (7, 1))):
    return RAW, records(*rows) + bytes(lengths)


def hits_by_columns(lengths=HIT_LENGTHS):
    return chunked([PLAIN + stream(u64(1, 1, 7)), PLAIN + stream([1, 0, 1])], lengths)


def payload(first=source(), second=hits(), listed=4, ids=IDS, sizes=None):
    sizes = sizes or [len(first[1]), len(second[1])]
    return (u64(listed) + u32(first[0]) + u32(sizes[0]) + u32(second[0]) + u32(sizes[1])
            + first[1] + second[1] + bytes(ids))


def keyless(listed, first, second):
    return payload(source(first), hits(second), listed, ids=b"")


GOOD = {
    "raw": payload(),
    "a raw section and one by columns": payload(second=hits_by_columns()),
    "by rows, stored and in Zstandard": payload(
        by_rows(source()[1], len(SOURCE_LENGTHS)),
        by_rows(zstd(hits([0x82, *[0x80] * 8, 0, 0x81, *[0x80] * 8, 0, 0, 2, 1, 1])[1]), 24)),
    "bytes after a compressed section": payload(second=longer(hits_by_columns(), b"more")),
    "lengths and IDs in short runs": payload(source([1, 1, 1, 1, 0, 1, 0, 1]),
                                             ids=[1, 1, 2, 2, 2, 2, 1]),
}

BAD = {
    "no payload": b"",
    "an unnamed history is listed": payload(source([1, 2, 0, 3]), hits([*HIT_LENGTHS, 0, 1]), 5,
                                            [1, 5, 2]),
    "an empty history is not listed": payload(source([1, 2, 0, 1]), hits([2, 1, 0, 1, 1, 1]), 3,
                                              [1, 2, 2, 4, 1]),
    "a section past the end": payload(sizes=[22, 2**32 - 1]),
    "a section ends inside its records": payload(second=(RAW, hits()[1][:20])),
    "no lengths": payload(source([])),
    "lengths for too few histories": payload(source([1, 2, 0, 1])),
    "lengths for too many histories": payload(source([1, 2, 0, 3])),
    "a repeat of 0": payload(second=hits([9, 0, *HIT_LENGTHS])),
    "lengths that add up to too few": payload(second=hits([1, 1, 0, 2, 1, 1])),
    "lengths that add up modulo 2^64": payload(
        second=hits([*[0xff] * 9, 1, 1, 0, 2, 4, 1])),
    "too few lengths of 0": payload(second=hits([1, 2, 0, 1, 1, 1])),
    "too many lengths of 0": payload(second=hits([3, 1, 0, 3])),
    "a byte after raw lengths": payload(source([*SOURCE_LENGTHS, 0])),
    "a byte after compressed lengths": payload(second=hits_by_columns(HIT_LENGTHS + b"\0")),
    "a compressed section is cut": payload(second=(BY_COLUMNS, hits_by_columns()[1][:-1])),
    "an empty compressed section": payload(second=(BY_ROWS, b"")),
    "too few IDs": payload(ids=[1, 3, 2]),
    "too many IDs": payload(ids=[1, 5, 2]),
    "an ID past 2^64 - 1": payload(ids=[1, 3, 2, *[0xff] * 9, 1, 1]),
    "a byte after the IDs": payload(ids=[*IDS, 0]),
}

# Only a verifier must find these.
UNTRUE = {
    "a key that is another history's ID": payload(source([1, 1, 0, 1, 1, 1, 0, 1])),
    "keys that differ within a history": payload(second=hits(rows=[(1, 1), (3, 0), (7, 1)])),
    "histories in another order": payload(second=hits([1, 1, 0, 2, 2, 1],
                                                      [(7, 1), (1, 1), (1, 0)])),
    "a value past its max": payload((RAW, records((1, 10), (3, 31)) + SOURCE_LENGTHS)),
    "an ID off the stride": payload(ids=[1, 2, 2, 1, 2, 3]),
}

GOOD_KEYLESS = {
    "only histories with records are listed": keyless(3, [1, 2, 0, 1], [2, 1, 0, 1, 1, 1]),
    "all are listed": keyless(6, [0, 1, 1, 2, 0, 3], [0, 1, 2, 1, 0, 2, 1, 1, 0, 1]),
}

BAD_KEYLESS = {
    "more are listed than finished": keyless(7, [1, 2, 0, 5], [*HIT_LENGTHS, 0, 3]),
    "none is listed": keyless(0, [], []),
    "too few lengths of 0": keyless(4, SOURCE_LENGTHS, [1, 2, 0, 1, 1, 1]),
    "IDs": payload(),
}

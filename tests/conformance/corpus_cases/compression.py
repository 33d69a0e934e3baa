"""Logs with the feature `compression`."""

import itertools
import random

import payloads
from forge import BLOCK, Image
from model import Log, u64
from programs import written

from .common import ENERGY, KEY, as_written, case, found, recoded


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
def invalid_stream_size():
    """A Zstandard frame holds the records and a whole trailer, but a byte less than `T` says."""
    short = payloads.by_rows(payloads.zstd(payloads.RECORDS + payloads.TRAILER), 3)
    return all_but_one_bad({"a byte too few": short})

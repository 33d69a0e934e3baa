"""What the recipes share."""

import functools
import tempfile
from pathlib import Path

import payloads
from forge import Image
from model import EXITS, Log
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


def counts_only(data, expected):
    """For a fault that only a verifier must find. Its records may come from an ordinary read."""
    output = {key: expected["output"][key] for key in ("state", "records", "histories")}
    return data, expected | {"output": output}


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


def recoded(forms, bad=(), log_for=payloads.log_for):
    """A block for each form, in the batch of the same number."""
    log, run = log_for(len(forms))
    run.close()
    image = Image(written(log))
    for sequence, form in enumerate(forms.values(), start=1):
        image.recode(image.block(0, 0, sequence), *form)
    lost = [(0, 0, sequence) for sequence, name in enumerate(forms, start=1) if name in bad]
    return image.encode(), by_batch(forms) | found(log, bad and "damaged", lost)


def named_case(name, about, make, *arguments):
    """One of a family of files."""
    CASES[name] = functools.partial(make, *arguments)
    CASES[name].__doc__ = about


def by_batch(names):
    return {"batches": {str(batch): name for batch, name in enumerate(names)}}


def tagged_blocks(count, closed=True, **features):
    """In each batch a block with the IDs 1, 3, 7 and 9. Its payload is three records of 11 bytes,
    the lengths 2, 1, 1, 1 and the empty IDs 7, 2, 2. No summary tells of `tag`."""
    log = Log([KEY, {"name": "hit", "type": "boolean"},
               {"name": "tag", "type": "text", "length": 2}], **features)
    run = log.open()
    for batch in range(count):
        run.set_batch(0, batch)
        for id_, hits in (1, [0, 1]), (3, [0]), (7, []), (9, []):
            run.append(0, id_, [[id_, hit, b"ok"] for hit in hits])
    run.flush(0)
    if closed:
        run.close()
    return log, Image(written(log))


def decoy_of(block):
    """Of one of `tagged_blocks`: a copy that shows in the rows of a reader that takes it."""
    decoy = block.moved_to(block.offset)
    decoy.payload[9:11] = b"no"
    return decoy


def one_fault_each(faults, state, **options):
    """`faults` has by name a function that spoils a block of an image. A good block follows."""
    log, image = tagged_blocks(len(faults) + 1, **options)
    lost = [(0, 0, 1 + batch) for batch in range(len(faults))]
    for place, spoil in zip(lost, faults.values()):
        spoil(image, image.block(*place))
    return image.encode(), by_batch([*faults, "no fault"]) | found(log, state, lost)


def claims(log, image, frames):
    """Puts `frames`, given by their faults, before the only block of an open log."""
    good = image.frames.pop()
    offsets = {str(image.append(frame).offset): name for name, frame in frames.items()}
    image.append(good)
    return image.encode(), {"offsets": offsets} | found(log)

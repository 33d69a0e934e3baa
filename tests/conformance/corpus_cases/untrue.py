"""Logs whose faults only a verifier must find."""

from forge import FOOTER, ROOT, SUMMARY, id_lists

from .common import case, counts_only, found, named_case, one_fault_each, tagged_blocks


@case
def untrue_blocks():
    """Unclosed, and nothing is synced. Each batch but the last is damaged all the same."""
    def with_values(summary, records=()):
        def spoil(image, block):
            block.header.update(summary, SUMMARY)
            for at, value in dict(records).items():
                block.payload[at] = value
        return spoil

    return counts_only(*one_fault_each({
        "histories that descend": with_values({}, {0: 3, 11: 3, 22: 1}),
        "two keys in a history": with_values({}, {11: 3}),
        "a boolean of 2": with_values({160: 2}, {8: 2}),
        "a min too low": with_values({136: 0}),
        "a range of IDs too wide": with_values({96: 11}),
        "residues above an ID's": with_values({104: 4, 112: 2, 120: 3}),
        "residues below an ID's": with_values({104: 4, 112: 0, 120: 2}),
        "a progression with a gap": with_values({96: 7, 104: 2, 112: 1, 120: 1, 128: 1}, {39: 0}),
    }, "damaged", closed=False))


def indexed_block():
    """With an index frame, though there is one block."""
    log, image = tagged_blocks(1)
    [footer] = image.all(FOOTER)
    return log, image, image.index_above(footer.payload, ROOT, footer.payload.get(40))


@case
def untrue_residues():
    """The root's residues exclude an ID. No block is lost."""
    log, image, _ = indexed_block()
    image.all(FOOTER)[0].payload.update({104: 4, 112: 1, 120: 1}, ROOT + 24)
    return image.encode(), found(log, "damaged")


@case
def untrue_list_of_index():
    """The entry for an index frame has an ID list. No block is lost."""
    log, image, index = indexed_block()
    above = image.index_above(image.all(FOOTER)[0].payload, ROOT, len(index.payload))
    above.header += id_lists("0400000100 01")
    return image.encode(), found(log, "damaged")


def with_list(data):
    log, image, index = indexed_block()
    index.header += id_lists(data)
    return image.encode(), found(log, "damaged")


for name, fault, data in [
    ("start", "starts after the first ID", "0000000102 08"),
    ("end", "leaves out an empty history", "0300000100 01"),
    ("no-run", "has no run", "0400000000 01"),
    ("order", "has a `g` of 64", "0440000100 01"),
    ("no-code", "ends before its code", "0400000100"),
    ("cut", "ends inside its code", "0400000100 10"),
    ("long-code", "has a code of 64 bits", "00003f0100 02" + "00" * 8),
    ("past-end", "passes the last ID", "3f00000100 06"),
]:
    named_case(f"untrue-list-{name}", f"The block's ID list {fault}. No block is lost.",
               with_list, data)

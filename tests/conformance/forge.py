"""Edits a log in memory and renews its checksums, to make what the library never writes."""

import xxhash

from model import string, u64

PAGE = 4096
BLOCK, INDEX, MARKER, RUN_START, FOOTER = range(1, 6)
SUMMARY = 136  # Its place in a block's header.
ROOT = 48  # The place of the root entry in a footer's payload.


def checksum(data):
    return u64(xxhash.xxh3_64_intdigest(bytes(data)))


def padded(data):
    return data + bytes(-len(data) % PAGE)


def field(name, kind, flags=0, length=0, shape=(), enumerators=(), unit=""):
    return (string(name) + string(unit) + u64(kind, flags, length, len(shape), *shape)
            + u64(len(enumerators)) + b"".join(string(n) + u64(v) for n, v in enumerators))


def id_lists(*lists):
    """What follows `E` in the header of an index frame. The lists are given in hex."""
    return b"\x89IDLIST1" + b"".join(
        len(data).to_bytes(2, "little") + data for data in map(bytes.fromhex, lists))


class Fields(bytearray):
    def get(self, at, size=8):
        return int.from_bytes(self[at:at + size], "little")

    def put(self, at, value, size=8):
        self[at:at + size] = (value % 256**size).to_bytes(size, "little")

    def add(self, at, step, size=8):
        self.put(at, self.get(at, size) + step, size)

    def update(self, values, base=0):
        """`values` has a `u64` by its offset from `base`."""
        for at, value in values.items():
            self.put(base + at, value)

    def swap(self, old, new):
        assert self.count(old) == 1, (old, self.count(old))
        self[:] = self.replace(old, new)


def sealed_header(fields):
    """A copy of a file's header, of the size that it states and with its checksum."""
    header = Fields(fields[:fields.get(16)].ljust(fields.get(16), b"\0"))
    header[8:16] = checksum(header[16:])
    return header


class Frame:
    def __init__(self, offset, header, payload):
        self.offset, self.header, self.payload = offset, Fields(header), Fields(payload)

    @property
    def kind(self):
        return self.header.get(20, 2)

    def moved_to(self, offset):
        frame = Frame(offset, self.header, self.payload)
        frame.header.put(40, offset)
        return frame

    def encode(self):
        header = Fields(self.header)
        header.put(16, len(header), 4)
        header.put(48, len(self.payload))
        rest = padded(header + self.payload)[len(header):]
        header[56:64] = checksum(rest)
        header[8:16] = checksum(header[16:])
        return header + rest


class Image:
    """An undamaged log, taken apart."""

    def __init__(self, data):
        data = Fields(data)
        size = data.get(16)
        self.header = Fields(data[:size])
        self.slots = [Fields(data[at:at + PAGE]) for at in (2 * size, 2 * size + PAGE)]
        self.frames = []
        self.size = len(data)
        at = 2 * size + 2 * PAGE
        while at < len(data):
            if data[at:at + 8] != b"\x89HLFRAME":
                at += PAGE
                continue
            start = at + data.get(at + 16, 4)
            end = start + data.get(at + 48)
            self.frames.append(Frame(at, data[at:start], data[start:end]))
            at = end + -end % PAGE

    def all(self, kind):
        return [frame for frame in self.frames if frame.kind == kind]

    def block(self, run, writer, sequence, part=0):
        [frame] = [frame for frame in self.all(BLOCK) if frame.header[64:88]
                   == u64(run, writer, sequence) and frame.header.get(104) == part]
        return frame

    @property
    def slot(self):
        """The current one."""
        return max(self.slots, key=lambda slot: slot.get(32))

    def end(self):
        return max(frame.offset + len(frame.encode()) for frame in self.frames)

    def new_frame(self, offset, kind, flags=0, payload=b""):
        """Of run 0."""
        frame = Frame(0, self.frames[0].header[:104], payload).moved_to(offset)
        frame.header.put(20, kind, 2)
        frame.header.put(22, flags, 2)
        self.frames.append(frame)
        return frame

    def append(self, frame):
        """Puts a copy of `frame` after the last, and returns that."""
        self.frames.append(frame.moved_to(self.end()))
        return self.frames[-1]

    def entry(self, block):
        """The payload that has the entry for `block`, and the entry's place in it."""
        start = u64(BLOCK, block.offset)
        [payload] = [f.payload for f in self.all(INDEX) + self.all(FOOTER) if start in f.payload]
        return payload, payload.index(start)

    def before_footer(self, frame):
        """Puts a copy of `frame` in the place of the last footer, which moves on."""
        footer = self.frames.pop()
        frame = self.append(frame)
        footer.offset = self.end()
        footer.header.put(40, footer.offset)
        self.frames.append(footer)
        self.slot[64:80] = u64(footer.offset, self.end())
        return frame

    def index_above(self, payload, at, size):
        """Moves the entry there to an index frame of its own, and returns that."""
        index = Frame(0, self.frames[0].header[:104] + u64(size), payload[at:at + size])
        index.header.put(20, INDEX, 2)
        index = self.before_footer(index)
        payload[at:at + 24] = u64(INDEX, index.offset, size)
        return index

    def split(self, block, cut):
        """Moves the payload from `cut` on to a second part at the end, and returns that."""
        second = self.append(block)
        block.header.put(112, second.offset)
        second.header.put(104, 1)
        del block.payload[cut:], second.payload[:cut]
        return second

    def recode(self, block, codec, payload):
        """Gives a block of one frame another payload, and its entry the new size."""
        entry = u64(BLOCK, block.offset, len(block.payload))
        for frame in self.all(INDEX) + self.all(FOOTER):
            frame.payload[:] = frame.payload.replace(entry, entry[:16] + u64(len(payload)))
        block.payload[:] = payload
        block.header.put(120, len(payload))
        block.header.put(132, codec, 4)

    def encode(self):
        data = Fields(2 * sealed_header(self.header))
        for slot in self.slots:
            data += slot[:8] + checksum(slot[16:512]) + slot[16:]
        for frame in sorted(self.frames, key=lambda frame: frame.offset):
            assert len(data) <= frame.offset, "two frames overlap"
            data += bytes(frame.offset - len(data)) + frame.encode()
        return Fields(data.ljust(self.size, b"\0"))

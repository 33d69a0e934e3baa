"""The hex dump in format.md is that of a real file."""

import re

from forge import PAGE
from programs import CORPUS, SPEC, by_library

EXAMPLE = (SPEC / "format.md").read_text().split("## An example")[1]
FILE = CORPUS / "small.hlog"


def test_dump_gives_every_byte_of_the_file():
    data = bytearray()
    for line in EXAMPLE.split("```")[1].splitlines():
        if line and not line.startswith("#"):
            offset, shown, _ = re.split(" {2,}", line)
            assert int(offset, 16) == len(data) or int(offset, 16) % PAGE == 0, line
            data = data.ljust(int(offset, 16), b"\0") + bytes.fromhex(shown)
    data[PAGE:2 * PAGE] = data[:PAGE]
    end = int(re.search(r"up to (\w+), are zero", EXAMPLE)[1], 16)
    assert data.ljust(end, b"\0") == FILE.read_bytes()


def test_digest_is_the_librarys():
    assert f"Its digest is `{by_library(FILE)['digest']}`" in EXAMPLE

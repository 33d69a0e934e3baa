"""Writes small IAEA, EGSnrc and TOPAS files as those codes lay them out, and reads IAEA's."""

import pathlib
import re
import struct

import numpy as np

ELECTRON_MASS = 0.51099895
IAEA_TYPES = {22: 1, 11: 2, -11: 3, 2112: 4, 2212: 5}

# Three histories. The numbers are exact in single precision, but for the directions.
PARTICLES = np.array(
    [(0, 22, 1.5, 1, 2, 80, 0.6, 0, 0.8, 0, 1), (0, 11, 0.25, -3, 4, 80, 0, 0.8, -0.6, 0, 0.5),
     (1, -11, 2, 5, -6, 80, 0, 0, 1, 0, 0.25), (2, 22, 6, 7, 8, 80, -0.28, 0, -0.96, 0, 2)],
    [("history", "u8"), ("pdgcode", "i4"),
     *((name, "f8") for name in "ekin x y z ux uy uz time weight".split())])


def firsts(rows):
    return np.r_[True, np.diff(rows["history"]) != 0]


def signs(negative):
    return np.where(negative, -1, 1)


def packed(columns, order):
    """`columns` are pairs of a type and its values."""
    records = np.zeros(len(columns[0][1]), [("", order + code) for code, _ in columns])
    for name, (_, values) in zip(records.dtype.names, columns):
        records[name] = values
    return records.tobytes()


def write_iaea(rows=PARTICLES, *, order="<", constants=("z",), floats=(), longs=(), marks=None,
               **blocks):
    """Makes in.IAEAphsp and its header. `floats` and `longs` are pairs of a type and its values."""
    names = "x y z ux uy uz weight".split()
    data = packed([("i1", [IAEA_TYPES[code] for code in rows["pdgcode"]] * signs(rows["uz"] < 0)),
                   ("f4", rows["ekin"] * signs(firsts(rows) if marks is None else marks)),
                   *(("f4", rows[name]) for name in names if name not in (*constants, "uz")),
                   *(("f4", values) for _, values in floats),
                   *(("i4", values) for _, values in longs)], order)
    labels = dict(zip(names, "X Y Z U V W Weight".split()))
    contents = [*(f"{int(name not in constants)} // {labels[name]} is stored ?" for name in names),
                len(floats), len(longs), *(kind for kind, _ in (*floats, *longs))]
    blocks = {"TITLE": "A beam", "FILE_TYPE": 0, "CHECKSUM": len(data),
              "RECORD_CONTENTS": "\n".join(f"    {line}" for line in contents),
              "RECORD_CONSTANT": "\n".join(f"  {rows[name][0]:.4f} // Constant {labels[name]}"
                                           for name in constants),
              "RECORD_LENGTH": len(data) // len(rows), "BYTE_ORDER": {"<": 1234, ">": 4321}[order],
              "ORIG_HISTORIES": 50000, "PARTICLES": len(rows),
              "PHOTONS": np.sum(rows["pdgcode"] == 22), **blocks}
    pathlib.Path("in.IAEAphsp").write_bytes(data)
    pathlib.Path("in.IAEAheader").write_text("".join(
        f"${name}:\n{text}\n\n" for name, text in blocks.items() if text is not None))
    return "in.IAEAphsp"


def read_iaea(stem):
    """The header's blocks as lists of lines, and the records. No column may be constant."""
    text = re.sub("//.*", "", pathlib.Path(stem + ".IAEAheader").read_text())
    blocks = {name: [line.strip() for line in body.splitlines() if line.strip()]
              for name, body in re.findall(r"^\$(\w+):\n([^$]*)", text, re.MULTILINE)}
    *stored, floats, longs = map(int, blocks["RECORD_CONTENTS"][:9])
    assert stored == [1] * 7
    return blocks, np.fromfile(stem + ".IAEAphsp", [
        ("type", "i1"), *((name, "f4") for name in "E x y z u v weight".split()),
        ("floats", "f4", (floats,)), ("longs", "i4", (longs,))])


def write_egsnrc(rows=PARTICLES, *, order="<", zlast=None, latch=5, marks=None, **header):
    charges = np.select([rows["pdgcode"] == 11, rows["pdgcode"] == -11], [1 << 30, 1 << 29])
    total = rows["ekin"] + ELECTRON_MASS * (charges != 0)
    data = packed([("u4", charges | latch),
                   ("f4", total * signs(firsts(rows) if marks is None else marks)),
                   *(("f4", rows[name]) for name in ("x", "y", "ux", "uy")),
                   ("f4", rows["weight"] * signs(rows["uz"] < 0)),
                   *([] if zlast is None else [("f4", zlast)])], order)
    header = {"mode": b"MODE0" if zlast is None else b"MODE2", "particles": len(rows),
              "photons": np.sum(charges == 0), "most": 6, "least": 0.25, "histories": 50000,
              **header}
    start = struct.pack(order + "5siifff", *header.values()).ljust(len(data) // len(rows), b"\0")
    pathlib.Path("in.egsphsp1").write_bytes(start + data)
    return "in.egsphsp1"


def write_topas(form, rows=PARTICLES, *, extras=(), histories=50000):
    """Makes in.phsp and in.header. `form` is text, binary or old, which is binary as before TOPAS
    named the types. `extras` are triples of a type, a title and its values."""
    columns = [*(("f4", f"Position {axis} [cm]", rows[axis.lower()]) for axis in "XYZ"),
               ("f4", "Direction Cosine X", rows["ux"]), ("f4", "Direction Cosine Y", rows["uy"]),
               ("f4", "Energy [MeV]", rows["ekin"]), ("f4", "Weight", rows["weight"]),
               ("i4", "Particle Type (in PDG Format)", rows["pdgcode"]),
               ("b1", "Flag to tell if Third Direction Cosine is Negative (1 means true)",
                (rows["uz"] < 0) * 1),
               ("b1", "Flag to tell if this is the First Scored Particle from this History "
                "(1 means true)", firsts(rows) * 1), *extras]
    real = rows[~np.signbit(rows["weight"])]
    header = [f"TOPAS {'ASCII' if form == 'text' else 'Binary'} Phase Space", "",
              f"Number of Original Histories: {histories}",
              f"Number of Original Histories that Reached Phase Space: {firsts(real).sum()}",
              f"Number of Scored Particles: {len(real)}"]
    if form == "text":
        header += ["", "Columns of data are as follows:",
                   *(f"{number + 1:2}: {column[1]}" for number, column in enumerate(columns))]
        data = "".join("".join(f"{value:>12} " for value in row) + "\n"
                       for row in zip(*(values for _, _, values in columns))).encode()
    else:
        ends = np.cumsum([int(code[1]) for code, _, _ in columns])
        header += [f"Number of Bytes per Particle: {ends[-1]}", "",
                   "Byte order of each record is as follows:"]
        for (code, title, _), end in zip(columns, ends):
            header.append(f"{code}: {title}" if form == "binary" else
                          f"{end - int(code[1]):2}-{end - 1:2}: "
                          + title.replace("[", "(").replace("]", ")"))
        data = packed([(code, values) for code, _, values in columns], "<")
    header += ["", f"Number of e-: {np.sum(real['pdgcode'] == 11)}", "",
               "Minimum Kinetic Energy of e-: 0.25 MeV", ""]
    pathlib.Path("in.header").write_text("\n".join(header))
    pathlib.Path("in.phsp").write_bytes(data)
    return "in.phsp"

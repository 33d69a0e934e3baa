"""Finds a log's runs and their blocks, and goes on past damage."""

import bisect
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Iterable, Iterator

from . import id_list
from .block import Block, Part
from .encoding import U64_MAX, Attributes, Cursor, File, Invalid, require
from .frames import BLOCK, FOOTER, INDEX, MARKER, RUN_START, Description, Footer, Frame, Frames
from .header import find_header, read_slot
from .summary import Entry, Place, read_entry, read_index

RUN_LIMIT = 1 << 20


@dataclass
class Run:
    number: int
    description: Description | None = None
    footer: Footer | None = None
    # Without a footer: the block and marker frames that a scan found.
    frames: list[Frame] = field(default_factory=list)
    # A later run rolled back the batches from this one on.
    dropped_from: int = U64_MAX + 1


def first_parts(frames: Iterable[Frame]) -> dict[Place, Frame]:
    """The first frame that claims to be part 0 of each block, in stored order."""
    found: dict[Place, Frame] = {}
    for frame in frames:
        if frame.kind == BLOCK and frame.fields[:8] == bytes(8):
            found.setdefault((frame.writer, frame.sequence), frame)
    return dict(sorted(found.items()))


class Log:
    """Raises `Invalid` if no header is intact. Other faults are added to `damage`."""

    def __init__(self, file: File, damage: list[str]) -> None:
        self.file = file
        self.damage = damage
        self.header = find_header(file, damage)
        self.frames = Frames(file, self.header)
        try:
            self.runs = self._committed_runs()
        except Invalid as fault:
            damage.append(f"the last commit: {fault}")
            self.runs = self._scanned_runs()
        dropped_from = U64_MAX + 1
        for run in reversed(self.runs):
            run.dropped_from = dropped_from
            if run.description and run.description.rollback:
                dropped_from = min(dropped_from, run.description.first_batch)

    def closed(self) -> bool:
        return all(run.footer for run in self.runs)

    def attributes(self) -> Attributes:
        joined = dict(self.header.attributes)
        for run in self.runs:
            joined.update(run.description.attributes if run.description else {})
        return joined

    def blocks(self) -> Iterator[Block]:
        """Checks every block, and gives those that are part of the log in stored order."""
        for run in self.runs:
            found = self._indexed(run, run.footer) if run.footer else self._unindexed(run)
            for block, path in found:
                if block.batch >= run.dropped_from:
                    continue
                try:
                    block.verify()
                except Invalid as fault:
                    self._lose(run, block.summary.first, fault)
                    continue
                ids = block.ids()
                self.damage += [f"the entry for the frame at {entry.offset} excludes an ID"
                                for entry in path if not (entry.summary.admits(ids)
                                                          and id_list.is_true(entry.id_list, ids))]
                yield block

    def _lose(self, run: Run, place: Place, fault: Invalid) -> None:
        self.damage.append(f"run {run.number}, writer {place[0]}, block {place[1]}: {fault}")

    def _scan(self, start: int, end: int) -> Iterator[Frame]:
        for frame in self.frames.scan(start, end):
            try:
                if frame.kind == BLOCK:
                    Part(frame, self.header)
            except Invalid:
                # It holds no block, but its Sequence and Synced count.
                frame.kind = MARKER
            yield frame

    def _description(self, offset: int, run: int) -> Description:
        return Description(Cursor(self.frames.expect(offset, RUN_START, run).payload()))

    def _footer(self, frame: Frame) -> Footer:
        footer = Footer(frame)
        if footer.root:
            read_entry(footer.root, self.header)
        return footer

    def _committed_runs(self) -> list[Run]:
        slots = [read_slot(self.file, self.header, number) for number in (0, 1)]
        slot = max(slots, key=lambda slot: slot.generation)
        require(slot.committed <= self.file.size, "the file is shorter than its committed length")
        require(slot.last_run < RUN_LIMIT, "it has too many runs")
        runs = []
        offset = slot.footer
        for number in reversed(range(slot.last_run + slot.closed)):
            footer = self._footer(self.frames.expect(offset, FOOTER, number))
            runs.append(Run(number, footer.description, footer))
            offset = footer.previous
        runs.reverse()
        if not slot.closed:
            require(slot.footer < (slot.run_start if slot.last_run else 1),
                    "its commit slot names an impossible footer")
            run = Run(slot.last_run, self._description(slot.run_start, slot.last_run))
            run.frames = [frame for frame in self._scan(slot.run_start, self.file.size)
                          if frame.run == run.number and frame.kind in (BLOCK, MARKER)]
            runs.append(run)
        return runs

    def _scanned_runs(self) -> list[Run]:
        runs: dict[int, Run] = {}
        for frame in self._scan(0, self.file.size):
            if frame.run >= RUN_LIMIT:
                continue
            run = runs.setdefault(frame.run, Run(frame.run))
            try:
                if frame.kind == FOOTER:
                    run.footer = self._footer(frame)
                    run.description = run.footer.description
                elif frame.kind == RUN_START and not run.footer:
                    run.description = self._description(frame.offset, run.number)
                elif frame.kind in (BLOCK, MARKER):
                    run.frames.append(frame)
            except Invalid as fault:
                self.damage.append(f"the frame at {frame.offset}: {fault}")
        return [runs[number] for number in sorted(runs)]

    def _unindexed(self, run: Run) -> Iterator[tuple[Block, list[Entry]]]:
        marks: dict[int, int] = defaultdict(int)
        last: dict[int, int] = defaultdict(int)
        for frame in run.frames:
            marks[frame.writer] = max(marks[frame.writer], frame.synced)
            last[frame.writer] = max(last[frame.writer], frame.sequence)
        missing = {writer: min(mark, last[writer]) for writer, mark in marks.items()}
        for (writer, sequence), frame in first_parts(run.frames).items():
            synced = sequence <= marks[writer]
            missing[writer] -= synced
            try:
                yield Block(self.frames, frame, self.header), []
            except Invalid as fault:
                if synced:
                    self._lose(run, (writer, sequence), fault)
        self.damage += [f"run {run.number}, writer {writer}: synced blocks are missing: {count}"
                        for writer, count in missing.items() if count]

    def _indexed(self, run: Run, footer: Footer) -> Iterator[tuple[Block, list[Entry]]]:
        try:
            self._description(footer.run_start, run.number)
        except Invalid as fault:
            self.damage.append(f"the start of run {run.number}: {fault}")
        scanned: list[tuple[Place, Frame]] | None = None
        pending = [read_entry(footer.root, self.header)] if footer.root else []
        while pending:
            entry = pending.pop()
            if entry.summary.batches[0] >= run.dropped_from:
                continue
            try:
                frame = self.frames.expect(entry.offset, entry.kind, run.number)
                if entry.kind == INDEX:
                    pending += reversed(read_index(frame, entry, self.header))
                else:
                    block = Block(self.frames, frame, self.header)
                    require((block.size, block.summary) == (entry.size, entry.summary),
                            "it differs from its entry")
                    yield block, entry.above + [entry]
            except Invalid as fault:
                if entry.kind == BLOCK:
                    self._lose(run, entry.summary.first, fault)
                    continue
                self.damage.append(f"the index frame at {entry.offset}: {fault}")
                if scanned is None:
                    frames = self._scan(footer.run_start, footer.offset)
                    scanned = list(first_parts(f for f in frames if f.run == run.number).items())
                yield from self._under(run, footer, entry, scanned)

    def _under(self, run: Run, footer: Footer, entry: Entry,
               scanned: list[tuple[Place, Frame]]) -> Iterator[tuple[Block, list[Entry]]]:
        """The blocks that a scan found in the place of a lost index frame."""
        first = bisect.bisect_left(scanned, entry.summary.first, key=lambda found: found[0])
        end = bisect.bisect_right(scanned, entry.summary.last, key=lambda found: found[0])
        found = [item for item in scanned[first:end] if not footer.lists_as_torn(*item[0])]
        if (missing := entry.summary.counts.blocks - len(found)) > 0:
            self.damage.append(f"blocks under the index frame at {entry.offset} are missing: "
                               f"{missing}")
        for place, frame in found:
            try:
                yield Block(self.frames, frame, self.header), entry.above
            except Invalid as fault:
                self._lose(run, place, fault)

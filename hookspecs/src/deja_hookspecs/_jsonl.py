"""Resumable reading of a file with one JSON object on each line.

A cursor points at the last line boundary where no call waited for its result. The lines after it are read
again next time, so a resumed parse gives the same records as a whole one and the cursor needs no text.
"""

import os
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from attrs import asdict

from ._records import Checkpoint, Cursor, Relation, Session, SessionBatch
from ._sources import Source, stamp
from ._transcript import Transcript
from ._values import load_json

MAX_LINE_BYTES = 64 << 20
#: What a malformed record makes a reader raise. It costs that record alone.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)

_FLUSH_CHARACTERS = 8 << 20
_CHECKED_BYTES = 4 << 20
# Small enough to stay in the processor's cache, and to need no fresh memory from the system.
_PIECE_BYTES = 64 << 10
_NEWLINE = ord("\n")
# A title and a remote URL can hold secrets. The store keeps their redacted forms.
_UNKEPT_FACTS = {"title": None, "remote": None}

#: Each session's next position, and the folder that its relative paths start from there.
_Places = dict[str, tuple[int, str | None]]


class JsonlReader:
    """Subclass this, implement `read`, and return `parse(cursor)` from the hook."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.transcript = Transcript()
        #: What `read` must remember from line to line; session facts are remembered anyway. It is stored
        #: with the cursor, so keep to small JSON values without transcript text. Replace a value to change
        #: it: a list that is changed in place also changes the checkpoint that holds it.
        self.state: dict[str, Any] = {}
        #: Sidecar values that decide what `read` makes of a line, as JSON without transcript text.
        #: When they change, the file is read whole.
        self.basis: Any = None
        self._stamp = stamp(source.path)

    def read(self, entry: dict[str, Any]) -> None:
        """Add what one line says to `self.transcript`."""
        raise NotImplementedError

    def finish(self) -> None:
        """Called after the last line of each parse: the place for facts from sidecar files."""

    def skip(self, reason: str) -> None:
        """Count a line that may hold history but is not understood. `reason` must not quote its text."""
        self.transcript.skipped[reason] += 1

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The source's bytes. Override it for a compressed file; one that cannot seek is read whole."""
        with self.source.path.open("rb", buffering=1 << 20) as file:
            yield file

    def parse(self, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
        transcript = self.transcript
        with self.open() as file:
            offset = self._resume(file, cursor) if cursor and file.seekable() else 0
            mark = self._mark(offset)
            while line := file.readline(MAX_LINE_BYTES):
                offset += len(line)
                ended = line[-1] == _NEWLINE
                if not ended and len(line) == MAX_LINE_BYTES:
                    self.skip("oversized")
                    while line and not line.endswith(b"\n"):
                        line = file.readline(1 << 20)
                        offset += len(line)
                    ended = bool(line)
                else:
                    self._read_line(line)
                if ended and transcript.settled:
                    mark = self._mark(offset)
                if transcript.buffered > _FLUSH_CHARACTERS:
                    yield from transcript.flush(final=False)
            cursor = self._cursor(file, offset, *mark) if file.seekable() else None
        self.finish()
        yield from transcript.flush()
        yield Checkpoint(cursor, dict(transcript.skipped))

    def _read_line(self, line: bytes) -> None:
        try:
            entry = load_json(line)
        except ValueError:
            if line.removeprefix(b"\xef\xbb\xbf").strip():
                self.skip("malformed" if line.endswith(b"\n") else "torn")
            return
        try:
            if not isinstance(entry, dict):
                raise TypeError
            self.read(entry)
        except MALFORMED:
            self.skip("malformed")

    def _mark(self, offset: int) -> tuple[int, _Places, dict[str, Any], dict[str, int]]:
        positions = {}
        for name, log in self.transcript.logs.items():
            positions[name] = log.position, log.session.cwd
        return offset, positions, {**self.state}, {**self.transcript.skipped}

    def _cursor(
        self,
        file: BinaryIO,
        size: int,
        offset: int,
        positions: _Places,
        state: dict[str, Any],
        skipped: dict[str, int],
    ) -> Cursor:
        logs = self.transcript.logs
        facts = {name: asdict(logs[name].session, recurse=False) | _UNKEPT_FACTS for name in positions}
        return {
            "size": size,
            "offset": offset,
            "check": _check(file, size),
            "stamp": self._stamp,
            "basis": self.basis,
            "sessions": [[at, facts[name] | {"cwd": cwd}] for name, (at, cwd) in positions.items()],
            "state": state,
            "skipped": skipped,
        }

    def _resume(self, file: BinaryIO, cursor: Cursor) -> int:
        """Go to the cursor if the file is untouched or has only grown, or else to the start. Return where."""
        intact = file.seek(0, os.SEEK_END) > cursor["size"] or self._stamp == cursor["stamp"]
        if not intact or self.basis != cursor["basis"] or _check(file, cursor["size"]) != cursor["check"]:
            return file.seek(0)
        for position, facts in cursor["sessions"]:
            log = self.transcript.log(facts["id"])
            log.start = position
            log.session = Session(**facts | {"relation": facts["relation"] and Relation(facts["relation"])})
        self.state = dict(cursor["state"])
        self.transcript.skipped = Counter(cursor["skipped"])
        return file.seek(cursor["offset"])


def _check(file: BinaryIO, size: int) -> int:
    """A checksum of the first `size` bytes. Of a long file only both ends count, so an append stays cheap."""
    check, head = 0, min(size, _CHECKED_BYTES)
    for start, end in ((0, head), (max(head, size - _CHECKED_BYTES), size)):
        for at in range(file.seek(start), end, _PIECE_BYTES):
            check = zlib.crc32(file.read(min(_PIECE_BYTES, end - at)), check)
    return check

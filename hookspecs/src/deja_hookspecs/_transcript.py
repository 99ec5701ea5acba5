"""The batch builder: a reader says what happened, and gets numbered records with calls and results paired."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from attrs import evolve

from ._patches import changes
from ._records import COMPACTION, Role, Session, SessionBatch, record_batch
from ._values import YEAR_2200

# A call that this many later records have not answered never will be: the user interrupted it.
_PATIENCE = 1000
_TEXT, _EXIT_CODE, _FAILED, _PATH = 2, 6, 7, 8
_path_of = itemgetter(_PATH)
# Looking a member up in its enum is slow for a step that each record takes.
_USER, _ASSISTANT, _COMMAND = Role.USER, Role.ASSISTANT, Role.COMMAND
_TOOL_OUTPUT, _FILES, _EDIT = Role.TOOL_OUTPUT, Role.FILES, Role.EDIT
_SHELL = re.compile(r"(?:^|[/\\])(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|cmd)(?:\.exe)?$", re.IGNORECASE)
_SCRIPT_FLAG = re.compile(r"-[a-z]{0,2}c[a-z]?|--?command|/[ck]", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:|\w+://")

Row = list[Any]


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected text, got {type(value).__name__}")
    return value


class Transcript:
    """The sessions of one source while it is read."""

    def __init__(self) -> None:
        self.logs: dict[str, SessionLog] = {}
        #: Lines or rows that could not be used, by reason. Those that are known to hold nothing do not count.
        self.skipped: Counter[str] = Counter()
        #: Characters that wait for `flush`.
        self.buffered = 0
        self._added = 0
        self._calls: dict[tuple[str, str], Call] = {}
        #: No waiting call runs out of patience until `_added` has passed this.
        self._patient_until = _PATIENCE
        #: The role and message of each log whose last record may get more pieces.
        self._streams: dict[SessionLog, tuple[Role, object]] = {}

    def log(self, session_id: str) -> SessionLog:
        """The log of one session, begun on first use."""
        if (log := self.logs.get(session_id)) is None:
            log = self.logs[session_id] = SessionLog(self, Session(_string(session_id)))
        return log

    @property
    def settled(self) -> bool:
        """Whether no later input can change a record so far, so that a parse may resume from here."""
        return not (self._calls or self._streams)

    def flush(self, *, final: bool = True) -> Iterator[SessionBatch]:
        """Hand over the records so far. Unless `final`, those that may still change stay behind."""
        for log in self.logs.values():
            end = log.position
            if not final:
                waiting = (call.rows[0][0] for call in self._calls.values() if call.log is log and call.rows)
                end = min(waiting, default=end - log.streaming)
            if final or end > log.start:
                yield log.take(end)
        self.buffered = 0

    def _stop_waiting(self) -> None:
        while self._calls:
            key, oldest = next(iter(self._calls.items()))
            self._patient_until = oldest.began + _PATIENCE
            if self._added <= self._patient_until:
                return
            del self._calls[key]
        self._patient_until = self._added + _PATIENCE


class SessionLog:
    """One session. Set its facts on `session`, and add records in the order in which they happened.

    Times are epoch milliseconds. Blank text adds no record, and a value of the wrong type raises TypeError.
    """

    def __init__(self, transcript: Transcript, session: Session) -> None:
        self.transcript, self.session = transcript, session
        #: The position of the first record that is not yet handed over.
        self.start = 0
        self._rows: list[Row] = []

    @property
    def position(self) -> int:
        """The position that the next record gets."""
        return self.start + len(self._rows)

    @property
    def streaming(self) -> bool:
        return self in self.transcript._streams

    def user(self, text: str, time: int | None = None) -> None:
        """What the person typed, or a subagent's task. Never what the harness added."""
        self._say(_USER, text, time)

    def assistant(self, text: str, time: int | None = None) -> None:
        """What the model said to the person. Its reasoning is left out."""
        self._say(_ASSISTANT, text, time)

    def summary(self, text: str, time: int | None = None) -> None:
        """A recap that is no compaction."""
        self._say(Role.SUMMARY, text, time)

    def compaction(self, summary: str = "", time: int | None = None) -> None:
        """The point where the harness compacted its context, with the summary if it kept one."""
        self._add(Role.SUMMARY, _string(summary).strip(), time, tool=COMPACTION)

    def chunk(self, role: Role, text: str, time: int | None = None, *, message: object = None) -> None:
        """A piece of streamed speech. Consecutive pieces of one role and `message` make one record."""
        if self.transcript._streams.get(self) == (role, message):
            row, text = self._rows[-1], _string(text)
            # With no other reference to it a string grows in place, so that joining stays linear.
            joined, row[_TEXT] = row[_TEXT], ""
            joined += text
            row[_TEXT] = joined
        elif _string(text).strip():
            self._add(role, text, time)
            self.transcript._streams[self] = role, message

    def end_stream(self) -> None:
        """No further piece belongs to the message that `chunk` began."""
        self.transcript._streams.pop(self, None)

    def call(self, call_id: str | None, tool: str, time: int | None = None) -> Call:
        """A tool call. Say on the returned object what it did. With an id, it waits for its `result`."""
        call = Call(self, call_id, _string(tool), time)
        if call_id is not None:
            calls, key = self.transcript._calls, (self.session.id, _string(call_id))
            # The oldest waiting call must come first, also when a harness uses an id twice.
            calls.pop(key, None)
            calls[key] = call
        return call

    def waiting(self, call_id: str | None) -> Call | None:
        """The call with this id, if it has no result yet."""
        return self.transcript._calls.get((self.session.id, call_id or ""))

    def result(
        self,
        call_id: str | None,
        output: str,
        time: int | None = None,
        *,
        exit_code: int | None = None,
        failed: bool | None = None,
    ) -> None:
        """The result of an earlier call. Its output is kept even if that call was never seen."""
        call = self.waiting(call_id) or self.call(call_id, "")
        call.result(output, time, exit_code=exit_code, failed=failed)

    def interrupt(self) -> None:
        """The turn is over: each call that still waits has failed."""
        for call in [call for call in self.transcript._calls.values() if call.log is self]:
            call.result("", failed=True)

    def rewind(self, position: int) -> None:
        """Abandon the records from `position` on, those of earlier parses included."""
        del self._rows[max(0, position - self.start) :]
        self.start = min(self.start, position)
        self.end_stream()
        calls = self.transcript._calls
        for key in [key for key, call in calls.items() if call.log is self]:
            del calls[key]

    def take(self, end: int) -> SessionBatch:
        """Remove the records before position `end`, as a batch."""
        start, rows = self.start, self._rows[: end - self.start]
        self.start, self._rows = end, self._rows[len(rows) :]
        if not self._rows:
            self.end_stream()
        return SessionBatch(evolve(self.session), record_batch(rows), start)

    def _say(self, role: Role, text: str, time: int | None) -> None:
        if text := _string(text).strip():
            self._add(role, text, time)

    def _add(
        self,
        role: Role,
        text: str,
        time: int | None,
        call_id: str | None = None,
        tool: str | None = None,
        path: str | None = None,
        new_text: str | None = None,
    ) -> Row:
        if time is not None:
            if not isinstance(time, int):
                raise TypeError(f"expected epoch milliseconds, got {type(time).__name__}")
            if not 0 <= time < YEAR_2200:
                time = None
        rows, transcript = self._rows, self.transcript
        row = [self.start + len(rows), role, text, time, call_id, tool or None, None, None, path, new_text]
        rows.append(row)
        if transcript._streams:
            self.end_stream()
        transcript.buffered += len(text) + len(new_text or "")
        transcript._added += 1
        if transcript._added > transcript._patient_until:
            transcript._stop_waiting()
        return row


class Call:
    """One tool call. A relative path is taken from the session's folder."""

    def __init__(self, log: SessionLog, call_id: str | None, tool: str, time: int | None) -> None:
        self.log, self.id, self.tool, self.time = log, call_id, tool, time
        self.began = log.transcript._added
        self.rows: list[Row] = []

    def command(self, command: str | Sequence[str]) -> Call:
        """It ran a shell command, given as text or as an argument list."""
        if not isinstance(command, str):
            if not isinstance(command, Sequence):
                raise TypeError(f"expected a command, got {type(command).__name__}")
            wrapped = len(command) > 2 and _SHELL.search(command[0]) and _SCRIPT_FLAG.fullmatch(command[-2])
            command = command[-1] if wrapped else shlex.join(command)
        if command := _string(command).strip():
            self._add(_COMMAND, command)
        return self

    def file(self, path: str) -> Call:
        """It opened, made or removed a file."""
        self._touch(path)
        return self

    def edit(self, path: str, old: str, new: str) -> Call:
        """It replaced `old` by `new` in a file. For a file written whole, `old` is empty unless known."""
        path, old, new = self._touch(path), _string(old), _string(new)
        if old or new:
            self._add(_EDIT, old, path, new)
        return self

    def patch(self, patch: str, path: str = "") -> Call:
        """It applied a unified diff or a ``*** Begin Patch`` text."""
        for change in changes(_string(patch), path):
            self.edit(*change)
        return self

    def result(
        self,
        output: str,
        time: int | None = None,
        *,
        exit_code: int | None = None,
        failed: bool | None = None,
    ) -> None:
        """It ended. Without `failed`, it failed if the exit code is not zero."""
        code = int(exit_code) if isinstance(exit_code, int) and abs(exit_code) < 1 << 63 else None
        failed = bool(code if failed is None else failed)
        self.detach()
        self.output(output, time)
        for row in self.rows:
            row[_EXIT_CODE], row[_FAILED] = code, failed

    def output(self, output: str, time: int | None = None) -> None:
        """It printed something. Its outcome stays unknown."""
        if not _string(output) or output.isspace():
            return
        # Output has a path only if the call was about one file alone.
        path = self.rows[0][_PATH] if self.rows else None
        for row in self.rows:
            if row[_PATH] != path:
                path = None
                break
        self.time = time or self.time
        self._add(_TOOL_OUTPUT, output, path)

    def replaced(self, old: str) -> None:
        """What stood in the file that it wrote whole, where only the result says so."""
        if self.rows and self.rows[-1][1] == _EDIT:
            self.rows[-1][_TEXT] = _string(old)

    def detach(self) -> None:
        """It went on in the background: wait for no result, and leave its outcome unknown."""
        self.log.transcript._calls.pop((self.log.session.id, self.id or ""), None)

    def _add(self, role: Role, text: str, path: str | None = None, new_text: str | None = None) -> None:
        self.rows.append(self.log._add(role, text, self.time, self.id, self.tool, path, new_text))

    def _touch(self, path: str) -> str:
        """Record a file, once for each call. Return its whole path."""
        if not _string(path):
            return path
        if (cwd := self.log.session.cwd) and not _ABSOLUTE.match(path):
            separator = "\\" if "\\" in cwd else "/"
            path = cwd.rstrip(separator) + separator + path.removeprefix("./")
        if path not in map(_path_of, self.rows):
            self._add(_FILES, path, path)
        return path

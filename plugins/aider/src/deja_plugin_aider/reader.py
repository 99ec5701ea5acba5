"""A log's launches, each of which is a session."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from hashlib import blake2b
from pathlib import Path

from deja_hookspecs import (
    Call,
    Checkpoint,
    Cursor,
    SessionBatch,
    SessionLog,
    Source,
    changed_sessions,
    epoch_ms,
    without_tags,
)

from . import LOG, edits
from .blocks import Kind, blocks

_HEADER = re.compile(r"# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\s*$")
_REASONING = "thinking-content-7bbeb8e1441453ad999a0bbba8a46d4b"
_SHELL = re.compile(r"(?:!|/(?:run|test)\s|/(?=git\s))(.+)", re.DOTALL)
_LINT_PROMPT = "# Fix any errors below, if possible."
_MODEL = re.compile(r"(?:Main model|Models?): (\S+) with ")
_FILE = re.compile(
    r"Added (?!\d+ lines? of output )(.+?) to (?:the chat|read-only files)\.?$|Creating empty file (.+)"
)
# What aider prints is mostly of no interest. The lines that are begin so.
_REMARKS = ("Main model", "Model", "Git working", "Added ", "Creating ", "Applied ", "Running ", "Commit ")
_COMMIT = re.compile(r"Commit [0-9a-f]{7,} ")
_NOTICE = re.compile(r"Add(?:ed)? .* to the chat|\^C|Tokens: |Cost: |Run shell commands?\?")


def parse(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    current: dict[str, tuple[str, list[str]]] = {}

    def versions() -> Iterator[tuple[str, object]]:
        seen: Counter[str] = Counter()
        for started, lines in _launches(source.path):
            seen[started] += 1
            name = blake2b(repr((source.key, started, seen[started])).encode(), digest_size=8).hexdigest()
            current[name] = started, lines
            yield name, lines
            del current[name]

    def read(log: SessionLog) -> None:
        started, lines = current[log.session.id]
        if source.path.name == LOG:
            log.session.cwd = str(source.path.parent)
        with suppress(ValueError, OverflowError, OSError):
            # The header is in local time.
            log.session.started = epoch_ms(datetime.fromisoformat(started).timestamp())
        _Launch(log).read(lines)

    return changed_sessions(versions(), read, cursor)


def _launches(path: Path) -> Iterator[tuple[str, list[str]]]:
    started = ""
    lines: list[str] = []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if line[0] == "#" and (header := _HEADER.match(line)):
                yield started, lines
                started, lines = header[1], []
            else:
                lines.append(line.removesuffix("\n"))
    yield started, lines


class _Launch:
    def __init__(self, log: SessionLog) -> None:
        self.log = log
        self.prompted = self.worked = False
        self.reply: list[str] = []
        self.command: Call | None = None

    def read(self, lines: list[str]) -> None:
        for kind, block in blocks(lines):
            if kind is Kind.TYPED:
                self.prompted, self.command = True, None
                self._typed("\n".join(block).strip())
            elif kind is Kind.PRINTED:
                self._printed(block)
            elif self.prompted and any(block):
                text = without_tags("\n".join(block), _REASONING)
                self.reply, self.command = text.split("\n"), None
                self.log.assistant(text)
                self.worked = True
        if not self.worked:
            self.log.rewind(0)

    def _call(self, tool: str) -> Call:
        call = self.log.call(str(self.log.position), tool)
        call.detach()
        return call

    def _typed(self, text: str) -> None:
        if shell := _SHELL.match(text):
            self.command = self._call("run").command(shell[1])
            self.worked = True
        elif text.startswith(_LINT_PROMPT):
            self._call("lint").result(text.removeprefix(_LINT_PROMPT).strip(), failed=True)
        # `/ask` and its like log their question again, as a plain prompt.
        elif text != "<blank>" and not text.startswith("/"):
            self.log.user(text)
            self.worked = True

    def _printed(self, lines: list[str]) -> None:
        if self.command:
            # Only a command's output follows it, up to aider's next remark.
            end = next((number for number, line in enumerate(lines) if _NOTICE.match(line)), len(lines))
            self.command.output("\n".join(lines[:end]))
            self.command, lines = None, lines[end:]
        session, proposed = self.log.session, None
        for line in (line.rstrip() for line in lines if line.startswith(_REMARKS)):
            if model := _MODEL.match(line):
                session.model = model[1]
            elif line.startswith("Git working dir: ") and not self.prompted:
                session.cwd = line.partition(": ")[2]
            elif (file := _FILE.match(line)) and "://" not in line:
                self._call("add").file(file[1] or file[2])
            elif line.startswith("Applied edit to "):
                path, call = line.removeprefix("Applied edit to "), self._call("edit")
                proposed = edits.proposed(self.reply) if proposed is None else proposed
                for change in proposed:
                    if f"/{path}".replace("\\", "/").endswith(f"/{change.path}".replace("\\", "/")):
                        call.edit(path, change.old, change.new)
                call.file(path).result("")
            elif line.startswith("Running ") and self.prompted:
                self._call("run").command(line.removeprefix("Running "))
            elif _COMMIT.match(line):
                self._call("commit").result(line)

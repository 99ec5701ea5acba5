"""Where an agent's entries lie: its database, and transcript files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from deja_hookspecs import (
    Checkpoint,
    Cursor,
    SessionBatch,
    Source,
    as_object,
    open_sqlite,
    read_object,
    sqlite_source,
    unpacked,
    walk,
)
from deja_plugin_pi import SessionFile

from ._database import Database
from ._dialect import OpenClaw

_DATABASE = "openclaw-agent.sqlite"
# Checkpoints, trajectories and backups are copies, and have further dots.
_TRANSCRIPT = re.compile(r"[^.]+\.jsonl(?:\.(?:reset|deleted)\.[\w.-]+)?(?<!\.bak)(?<!\.tmp)")


def sources(agents: Path) -> Iterator[Source]:
    for agent in sorted(agents.glob("*/")):
        if (database := agent / "agent" / _DATABASE).is_file():
            yield sqlite_source(database)
        yield from (
            Source(path) for path in walk(agent / "sessions", "", depth=0) if _TRANSCRIPT.fullmatch(path.name)
        )


def parse(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    if source.path.name == _DATABASE:
        with open_sqlite(source.path) as connection:
            yield from Database(connection, source.path).parse(cursor)
    else:
        yield from _File(source, OpenClaw).parse(cursor)


def conversation_key(path: Path, session_id: str) -> str | None:
    """The key that reopens a session. Only a key's current session has one."""
    current = {
        key: as_object(entry).get("sessionId")
        for key, entry in read_object(path.with_name("sessions.json")).items()
    }
    if (database := path.parents[1] / "agent" / _DATABASE).is_file():
        with open_sqlite(database) as connection:
            current |= Database(connection, database).current()
    return next((key for key, name in current.items() if name == session_id), None)


class _File(SessionFile):
    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with super().open() as file:
            yield unpacked(file, self.skip) if self.source.path.suffix == ".zst" else file

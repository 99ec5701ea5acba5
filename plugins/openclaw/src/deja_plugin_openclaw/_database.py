"""An agent's database: pi's entries, one to a row or packed into archives."""

import io
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deja_hookspecs import (
    Checkpoint,
    Cursor,
    Relation,
    SessionBatch,
    SessionLog,
    changed_sessions,
    load_json,
    read_each,
    sql_files,
    sqlite_columns,
    text_at,
    unpacked,
)

from ._dialect import OpenClaw

_sql = sql_files(__file__)
_NODE = ("current_session_id", "label", "fork_source_session_id")
_VERSION = ("last_seq", "transcript_updated_at", "display_name", "model")
# By the reason for which a session replaced the one before it. A reset carries nothing over.
_RELATIONS = {
    **dict.fromkeys(("compaction", "rollover", "recovery"), Relation.CONTINUATION),
    **dict.fromkeys(("fork", "rewind", "switch"), Relation.FORK),
}

Row = dict[str, Any]


class Database:
    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path
        self._windows = {row["session_id"]: dict(row) for row in self._rows("session_windows", "windows")}
        nodes = map(dict, self._rows("session_nodes", "nodes"))
        self._nodes = {node["session_key"]: {key: node.get(key) for key in _NODE} for node in nodes}

    def current(self) -> dict[str, str]:
        """The session that each key now stands for."""
        latest = {window["session_key"]: name for name, window in self._windows.items()}
        return latest | {key: str(node["current_session_id"]) for key, node in self._nodes.items()}

    def parse(self, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
        versions: dict[str, object] = dict(map(tuple, self._rows("session_transcript_archives", "archived")))
        for name, window in self._windows.items():
            versions[name] = versions.get(name), [window.get(key) for key in _VERSION], self._node(window)
        return changed_sessions(versions.items(), self._read, cursor)

    def _rows(self, table: str, query: str, **values: str) -> Iterator[sqlite3.Row]:
        if sqlite_columns(self._connection, table):
            yield from self._connection.execute(_sql(query), values)

    def _node(self, window: Row) -> Row:
        node = self._nodes.get(window.get("session_key"), {})
        return node if node.get("current_session_id") == window.get("session_id") else {}

    def _read(self, log: SessionLog) -> None:
        session = log.session
        window = self._windows.get(session.id, {})
        session.parent, session.relation = self._lineage(window)
        dialect = OpenClaw(log.transcript, self._path, {"inherits": session.parent in self._windows})
        seen: set[object] = set()

        def read(text: str | bytes) -> None:
            entry = load_json(text)
            if "type" not in entry and "kind" in entry:
                # A cold archive holds the rows of several tables.
                if entry["kind"] != "event":
                    return
                entry = load_json(entry["row"]["event_json"])
            # An archive may repeat entries that are still live.
            if (name := entry.get("id")) is None or name not in seen:
                seen.add(name)
                dialect.read(entry)

        read_each(log, self._entries(log), read)
        session.title = text_at(self._node(window) | window, "label", "display_name") or session.title
        session.model = session.model or text_at(window, "model")

    def _lineage(self, window: Row) -> tuple[str | None, Relation | None]:
        if key := window.get("spawned_by"):
            began = window["created_at"]
            held = (
                name
                for name, other in reversed(self._windows.items())
                if other["session_key"] == key and other["created_at"] <= began
            )
            return next(held, None), Relation.SUBAGENT
        if (relation := _RELATIONS.get(window.get("reason") or "")) and window.get("previous_session_id"):
            return window["previous_session_id"], relation
        origin = self._node(window).get("fork_source_session_id")
        return origin, Relation.FORK if origin else None

    def _entries(self, log: SessionLog) -> Iterator[str | bytes]:
        session = log.session.id
        for encoding, blob in self._rows("session_transcript_archives", "archives", session=session):
            yield from _lines(log, blob) if encoding == "zstd" else blob.splitlines()
        for name, blob in self._rows("session_transcript_cold_archives", "cold", session=session):
            yield from _lines(log, blob or self._path.parents[1] / "sessions" / "cold" / Path(name).name)
        for row in self._rows("transcript_events", "events", session=session):
            if row["event_json"] is None:
                yield b"".join(_lines(log, row["event_zstd"]))
            else:
                yield row["event_json"]


def _lines(log: SessionLog, packed: bytes | Path) -> Iterator[bytes]:
    def skip(_: object) -> None:
        log.transcript.skipped["unreadable archive"] += 1

    try:
        with packed.open("rb") if isinstance(packed, Path) else io.BytesIO(packed) as file:
            yield from unpacked(file, skip)
    except OSError as error:
        skip(error)

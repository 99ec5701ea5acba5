"""The SQLite store. Each session is read from the 2.x tables if it has rows there, else from the 1.x ones."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from deja_hookspecs import (
    Checkpoint,
    Cursor,
    Relation,
    SessionBatch,
    SessionLog,
    Source,
    as_dicts,
    as_object,
    changed_among_many,
    epoch_ms,
    open_sqlite,
    sql_files,
    sqlite_columns,
    stamp,
    text_at,
)

from .conversation import Conversation, Object, time_of

_sql = sql_files(__file__)
_TURN_TABLES = ("session_message", "session_part", "message", "part")
_TABLES = ("project", "session", "session_v2", "event_sequence", *_TURN_TABLES)
_SESSION_OF_PART = "(SELECT session_id FROM message WHERE message.id = part.message_id)"


class Database:
    """Reads a source from `database_source`. A dialect sets `conversation`, and may override `order`."""

    conversation = Conversation
    connection: sqlite3.Connection

    def __init__(self, source: Source) -> None:
        self.source = source
        self.columns: dict[str, set[str]] = {}
        self.sessions: dict[str, Object] = {}
        #: For each table and doubtful session, its row ids as a JSON array. With these, reading a session
        #: needs no index, which exported and cut-down databases lack.
        self._rows: dict[str, dict[str, str]] = {}

    def parse(self, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
        with open_sqlite(self.source.path) as self.connection:
            self.columns = {table: sqlite_columns(self.connection, table) for table in _TABLES}
            self._list_sessions()
            yield from changed_among_many(
                self.connection, self._tables(), self._signs(), self._versions, self._read, cursor
            )

    def order(self, row: Object) -> tuple[Any, ...]:
        """The sort key of a 1.x message among its session's, or of a part among its message's."""
        return (0 if "message_id" in row else epoch_ms(row.get("time_created")) or 0), str(row["id"])

    def _query(self, name: str, values: Object | None = None, **names: str) -> sqlite3.Cursor:
        return self.connection.execute(_sql(name).format(**names), values or {})

    def _list_sessions(self) -> None:
        worktrees = dict(self._query("worktrees")) if "worktree" in self.columns["project"] else {}
        for table in ("session", "session_v2"):
            # Old sessions keep whole diffs in a column, and a shared one its secret link.
            if wanted := sorted(self.columns[table] - {"summary_diffs", "revert", "permission", "share_url"}):
                columns = ", ".join('"{}"'.format(name.replace('"', '""')) for name in wanted)
                for row in as_dicts(self._query("sessions", table=table, columns=columns)):
                    row["worktree"] = worktrees.get(row.get("project_id"))
                    self.sessions[row["id"]] = row

    def _tables(self) -> dict[str, str]:
        tables = {table: "session_id" for table in _TURN_TABLES if "session_id" in self.columns[table]}
        if self.columns["part"]:
            tables.setdefault("part", _SESSION_OF_PART)
        return tables

    def _signs(self) -> dict[str, object]:
        """Newer stores count each session's events, and every change is one."""
        counted = {"aggregate_id", "seq"} <= self.columns["event_sequence"]
        events = dict(self._query("events")) if counted else {}
        return {
            name: (row, events.get(name), stamp(self._diffs(name))) for name, row in self.sessions.items()
        }

    def _versions(self, names: list[str]) -> Iterator[tuple[str, object]]:
        for table, session in self._tables().items():
            query = "part_ids" if session == _SESSION_OF_PART else "row_ids"
            self._rows[table] = dict(self._query(query, {"sessions": json.dumps(names)}, table=table))
        for name in dict.fromkeys(name for rows in self._rows.values() for name in rows):
            yield name, self._version(name) if name in self.sessions else None

    def _version(self, name: str) -> object:
        """Rows change in place only while a reply streams, so of their contents the last few are enough."""
        version: list[object] = [self.sessions[name], stamp(self._diffs(name))]
        for table, rows in self._rows.items():
            if ids := rows.get(name):
                column = "time_updated" if "time_updated" in self.columns[table] else "data"
                latest = self._query("latest", {"ids": ids}, table=table, column=column)
                version.append((ids, [row[0] for row in latest]))
        return version

    def _diffs(self, name: str) -> str:
        return f"{self.source.sidecars[-1]}/{os.path.basename(str(name))}.json"

    def _fetch(self, table: str, name: str) -> list[Object]:
        ids = self._rows.get(table, {}).get(name)
        return list(as_dicts(self._query("rows", {"ids": ids}, table=table))) if ids else []

    def _by_message(self, table: str, name: str) -> dict[str, list[Object]]:
        parts: dict[str, list[Object]] = {}
        for row in self._fetch(table, name):
            parts.setdefault(row["message_id"], []).append(row)
        return parts

    def _read(self, log: SessionLog) -> None:
        name, conversation = log.session.id, self.conversation(log)
        if name not in self.sessions:
            conversation.skip("messages without a session")
            return
        conversation.facts(self.sessions[name])
        if turns := self._fetch("session_message", name):
            turns.sort(key=lambda row: row["seq"])
            streamed = self._by_message("session_part", name)
            for row, data, time in self._own(conversation, "session_message", turns):
                if not data.get("content") and (pieces := streamed.get(row["id"])):
                    pieces.sort(key=lambda piece: piece["ordinal"])
                    data["content"] = [{"type": p["type"]} | as_object(p["data"]) for p in pieces]
                conversation.guarded(conversation.turn, row["type"], data, time)
        # 1.x notes a change of model or agent in the 2.x table, and nothing else.
        if not any(row["type"] in ("user", "assistant", "shell", "compaction") for row in turns):
            messages = sorted(self._fetch("message", name), key=self.order)
            parts = self._by_message("part", name)
            for row, data, time in self._own(conversation, "message", messages):
                own = (as_object(part["data"]) for part in sorted(parts.pop(row["id"], ()), key=self.order))
                conversation.guarded(conversation.message, data, own, time)
        conversation.diffs(Path(self._diffs(name)))

    def _own(
        self, conversation: Conversation, table: str, rows: Iterable[Object]
    ) -> list[tuple[Object, Object, int | None]]:
        """Each message's row, data and time, less those that a fork copied from a session that is here."""
        session, messages = conversation.session, []
        for row in rows:
            if data := as_object(row.pop("data")):
                messages.append((row, data, time_of(data) or epoch_ms(row.get("time_created"))))
            else:
                conversation.skip("malformed")
        started = session.started or 0
        older = [time for _, _, time in messages if time and time < started]
        parent = text_at(self.sessions[session.id], "fork_session_id")
        if older and not parent:
            # 1.x records no link. Copies keep their times, so the parent has a message of the same moment.
            holders = self._query("holders", {"time": max(older)}, table=table)
            earlier = [(self._started(name), name) for (name,) in holders if name in self.sessions]
            parent = next((name for time, name in sorted(earlier) if time <= max(older)), None)
        if parent and not session.parent:
            session.parent, session.relation = parent, Relation.FORK
        if parent not in self.sessions:
            return messages
        return [message for message in messages if (message[2] or started) >= started]

    def _started(self, name: str) -> int:
        return epoch_ms(self.sessions[name].get("time_created")) or 0

"""Sessions from the database or from a file, which hold the same messages."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from deja_hookspecs import (
    Checkpoint,
    Cursor,
    JsonlReader,
    Relation,
    Session,
    SessionBatch,
    SessionLog,
    Source,
    as_dicts,
    as_object,
    changed_among_many,
    epoch_ms,
    load_json,
    open_sqlite,
    read_each,
    sql_files,
    text_at,
    text_of,
    without_tags,
)

from . import tools

DATABASE = "sessions.db"

_sql = sql_files(__file__)
_UNTITLED = ("CLI Session", "New session", "New Chat")
# How goose tells the model that the message before was a summary.
_AFTER_SUMMARY = ("The previous message contains a summary", "Your context was compacted")
_IGNORED = frozenset(
    {"thinking", "redactedThinking", "reasoning", "image", "document", "actionRequired", "error"}
    | {"toolConfirmationRequest", "frontendToolRequest", "systemNotification", "contextLengthExceeded"}
    | {"summarizationRequested", "conversationCompacted"}
)


def parse_database(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    with open_sqlite(source.path) as database:
        sessions = {str(row["id"]): row for row in as_dicts(database.execute(_sql("sessions")))}

        def read(log: SessionLog) -> None:
            _describe(log.session, sessions[log.session.id])
            rows = as_dicts(database.execute(_sql("messages"), sessions[log.session.id]))
            read_each(log, pairwise([*rows, {}]), lambda pair: _row(log, *pair))

        def versions(names: list[str]) -> Iterator[tuple[str, object]]:
            for name, ids in database.execute(_sql("row_ids"), {"sessions": json.dumps(names)}):
                if row := sessions.get(name):
                    row["row_ids"] = ids
                    yield name, (row, [tuple(latest) for latest in database.execute(_sql("latest"), row)])

        yield from changed_among_many(database, {"messages": "session_id"}, sessions, versions, read, cursor)


class SessionFile(JsonlReader):
    """goose imported these files into its database and left them. The database's copy wins."""

    def read(self, entry: dict[str, Any]) -> None:
        if "id" not in self.state:
            name = (None if "role" in entry else text_at(entry, "id")) or self.source.path.stem
            self.state |= {"id": name, "imported": self._imported(name)}
        if self.state["imported"]:
            return
        log = self.transcript.log(self.state["id"])
        if "role" in entry:
            _message(
                log,
                entry["role"],
                entry["content"],
                as_object(entry.get("metadata")),
                epoch_ms(entry.get("created")),
            )
        elif "working_dir" in entry or "description" in entry:
            _describe(log.session, entry)
        else:
            self.skip("unknown record")

    def _imported(self, name: str) -> bool:
        try:
            with open_sqlite(self.source.path.with_name(DATABASE)) as database:
                return database.execute(_sql("holds"), {"id": name}).fetchone() is not None
        except OSError, sqlite3.Error:
            return False


def _describe(session: Session, row: dict[str, Any]) -> None:
    session.cwd, session.parent = text_at(row, "working_dir"), text_at(row, "parent_session_id")
    if (title := text_at(row, "name", "description")) not in _UNTITLED:
        session.title = title
    session.model = text_at(as_object(row.get("model_config_json")), "model_name")
    session.started, session.updated = epoch_ms(row.get("created_at")), epoch_ms(row.get("updated_at"))
    if (kind := row.get("session_type")) in ("sub_agent", "subagent", "scheduled"):
        session.relation, session.agent = Relation.SUBAGENT, "scheduled" if kind == "scheduled" else None
    elif session.parent:
        session.relation = Relation.FORK


def _row(log: SessionLog, row: dict[str, Any], following: dict[str, Any]) -> None:
    metadata = as_object(row.get("metadata_json"))
    # Older stores do not flag a summary.
    if metadata.get("userVisible") is False:
        after = str(following.get("content_json"))[:200]
        metadata.setdefault("compactionSummary", any(opening in after for opening in _AFTER_SUMMARY))
    _message(log, row["role"], load_json(row["content_json"]), metadata, epoch_ms(row["created_timestamp"]))


def _message(
    log: SessionLog, role: str, content: list[Any], metadata: dict[str, Any], time: int | None
) -> None:
    if metadata.get("compactionSummary"):
        log.compaction(text_of(content), time)
        return
    if metadata.get("userVisible") is False or metadata.get("turnContext"):
        return
    for block in content:
        kind = block["type"]
        if kind == "text":
            if role == "user":
                log.user(without_tags(block["text"], "turn-context", "info-msg"), time)
            else:
                log.assistant(block["text"], time)
        elif kind == "toolRequest":
            tools.begin(log, block, time)
        elif kind == "toolResponse":
            tools.end(log, block, time)
        elif kind not in _IGNORED:
            log.transcript.skipped["unknown record"] += 1

"""The sessions of one state.db."""

import json
import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from deja_hookspecs import (
    Checkpoint,
    Cursor,
    Relation,
    SessionBatch,
    SessionLog,
    as_dicts,
    as_object,
    changed_among_many,
    epoch_ms,
    open_sqlite,
    optional_text,
    read_each,
    sql_files,
    sqlite_columns,
)

from . import _tools
from ._messages import SUMMARY, Message, messages_in, without_copies

_sql = sql_files(__file__)
_FACTS = (
    "title",
    "cwd",
    "git_branch",
    "git_repo_root",
    "model",
    "model_config",
    "parent_session_id",
    "started_at",
    "end_reason",
)
# These also change when messages are only taken back.
_COUNTS = ("message_count", "rewind_count")

Facts = dict[str, dict[str, Any]]


def read_database(path: Path, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    profile = path.parent.name if path.parent.parent.name == "profiles" else "hermes"
    with open_sqlite(path) as database:
        columns = ", ".join(sorted(sqlite_columns(database, "sessions") & {"id", *_FACTS, *_COUNTS}))
        rows = as_dicts(database.execute(_sql("sessions").format(columns=columns))) if columns else ()
        sessions = {row["id"]: row for row in rows}
        facts = {name: {key: row.get(key) for key in _FACTS} for name, row in sessions.items()}

        def versions(names: list[str]) -> Iterator[tuple[str, object]]:
            for name, *counts in database.execute(_sql("versions"), {"sessions": json.dumps(names)}):
                yield name, (counts, facts.get(name))

        read = partial(_read, database, facts, profile)
        yield from changed_among_many(database, {"messages": "session_id"}, sessions, versions, read, cursor)


def _read(database: sqlite3.Connection, facts: Facts, profile: str, log: SessionLog) -> None:
    session, own = log.session, facts.get(log.session.id, {})
    session.title, session.model = optional_text(own.get("title")), optional_text(own.get("model"))
    session.cwd, session.repository = optional_text(own.get("cwd")), optional_text(own.get("git_repo_root"))
    session.branch, session.started = optional_text(own.get("git_branch")), epoch_ms(own.get("started_at"))
    session.project_hint = None if session.cwd else profile
    session.parent, session.relation = _lineage(own, facts)

    def history(name: str) -> list[Message]:
        found: list[Message] = []
        rows = as_dicts(database.execute(_sql("messages"), {"session": name}))
        read_each(log, rows, lambda row: found.extend(messages_in(row)))
        return found

    copied = session.parent and session.relation is not Relation.SUBAGENT
    earlier = history(session.parent) if session.parent and copied else []
    messages = without_copies(history(session.id), earlier, forked=session.relation is Relation.FORK)
    read_each(log, messages, lambda message: _record(log, message))


def _lineage(own: dict[str, Any], facts: Facts) -> tuple[str | None, Relation | None]:
    config, parent = as_object(own.get("model_config")), optional_text(own.get("parent_session_id"))
    delegator, origin = (optional_text(config.get(key)) for key in ("_delegate_from", "_branched_from"))
    ending = facts.get(parent or "", {}).get("end_reason")
    # A continuation inherits the marks of the session before it, which then name another parent.
    if ending == "compression" and parent not in (delegator, origin):
        return parent, Relation.CONTINUATION
    if delegator:
        return delegator, Relation.SUBAGENT
    if origin or parent:
        return origin or parent, Relation.FORK
    return None, None


def _record(log: SessionLog, message: Message) -> None:
    if message.role == SUMMARY:
        log.compaction(message.text, message.time)
    elif message.role == "user":
        log.interrupt()
        log.user(message.text, message.time)
    elif message.role == "assistant":
        log.assistant(message.text, message.time)
        read_each(log, message.calls, lambda call: _tools.begin(log, call, message.time))
    else:
        call = log.waiting(message.call_id) or log.call(message.call_id, message.tool)
        _tools.end(call, message.text, message.time)

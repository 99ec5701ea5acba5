"""grok-dev's SQLite store. A session that changed is read whole."""

import sqlite3
from collections.abc import Iterator
from heapq import merge
from pathlib import Path
from typing import Any

from deja_hookspecs import (
    MALFORMED,
    Checkpoint,
    Cursor,
    SessionBatch,
    SessionLog,
    as_dicts,
    as_object,
    changed_among_many,
    epoch_ms,
    load_json,
    open_sqlite,
    optional_text,
    sql_files,
    sqlite_columns,
    text_of,
)

from ._tools import describe

_RECEIPTS = {"write_file", "edit_file", "generate_plan"}
_sql = sql_files(__file__)


def read_database(path: Path, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    with open_sqlite(path) as database:
        rows = {str(row["id"]): row for row in as_dicts(database.execute(_sql("sessions")))}

        def versions(names: list[str]) -> Iterator[tuple[str, object]]:
            for name in filter(rows.__contains__, names):
                (extent,) = database.execute(_sql("extent"), {"session": rows[name]["id"]}).fetchone()
                yield name, rows[name] | {"extent": extent}

        def read(log: SessionLog) -> None:
            _read_session(database, rows[log.session.id], log)

        yield from changed_among_many(database, {"messages": "session_id"}, rows, versions, read, cursor)


def _read_session(database: sqlite3.Connection, row: dict[str, Any], log: SessionLog) -> None:
    session = log.session
    session.cwd = optional_text(row.get("cwd_at_start") or row.get("cwd_last"))
    session.title, session.model = optional_text(row.get("title")), optional_text(row.get("model"))
    session.started, session.updated = epoch_ms(row.get("created_at")), epoch_ms(row.get("updated_at"))
    if "workspace_id" in row and sqlite_columns(database, "workspaces"):
        for (root,) in database.execute(_sql("repository"), {"workspace": row["workspace_id"]}):
            session.repository = optional_text(root)
    names = ["messages", "compactions"] if sqlite_columns(database, "compactions") else ["messages"]
    tables = (database.execute(_sql(name), {"session": row["id"]}) for name in names)
    for role, body, created in merge(*tables, key=lambda item: epoch_ms(item["created_at"]) or 0):
        try:
            _read_message(log, role, body, epoch_ms(created))
        except MALFORMED:
            log.transcript.skipped["malformed"] += 1


def _read_message(log: SessionLog, role: str, body: Any, time: int | None) -> None:
    if role == "compaction":
        log.compaction(body, time)
    elif role == "user":
        log.interrupt()
        log.user(text_of(load_json(body)["content"]), time)
    elif role in ("assistant", "tool"):
        content = load_json(body)["content"]
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if role == "assistant":
            log.assistant(text_of([part for part in parts if part["type"] == "text"]), time)
        for part in parts:
            if part["type"] == "tool-call":
                call = log.call(part["toolCallId"], part["toolName"], time)
                describe(call, as_object(part.get("input") or part.get("args")))
            elif part["type"] == "tool-result":
                _read_result(log, part, time)
    elif role != "system":
        log.transcript.skipped["unknown record"] += 1


def _read_result(log: SessionLog, part: dict[str, Any], time: int | None) -> None:
    call = log.waiting(part["toolCallId"]) or log.call(part["toolCallId"], part.get("toolName") or "", time)
    value, failed = part.get("output", part.get("result")), False
    if isinstance(value, dict) and "value" in value:
        value, failed = value["value"], str(value.get("type")).startswith("error")
    if isinstance(value, dict):
        if value.get("backgroundProcess"):
            call.detach()
            return
        failed = failed or value.get("success") is False
        value = [value.get("output"), value.get("error")]
    text = "" if call.tool in _RECEIPTS and not failed else text_of(value)
    # Only success or failure is stored, not the status.
    call.result(text, time, exit_code=0 if call.tool == "bash" and not failed else None, failed=failed)

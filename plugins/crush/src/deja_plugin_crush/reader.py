"""A project's database. The source's `layout` is the project's folder, which the database does not hold."""

import json
from collections.abc import Iterator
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
    load_json,
    open_sqlite,
    read_each,
    sql_files,
    text_at,
)

from . import tools

_sql = sql_files(__file__)
_INTERRUPTED = "The previous session was interrupted because it got too long"
_UNTITLED = ("New Session", "Untitled Session", "New Agent Session")


def parse(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    with open_sqlite(source.path) as database:
        sessions = {str(row["id"]): row for row in as_dicts(database.execute(_sql("sessions")))}

        def read(log: SessionLog) -> None:
            row, session = sessions[log.session.id], log.session
            session.cwd, session.parent = source.layout, text_at(row, "parent_session_id")
            session.relation = Relation.SUBAGENT if session.parent else None
            session.title = None if row.get("title") in _UNTITLED else text_at(row, "title")
            session.started, session.updated = (
                epoch_ms(row.get("created_at")),
                epoch_ms(row.get("updated_at")),
            )
            messages = as_dicts(database.execute(_sql("messages"), row))
            read_each(log, messages, lambda message: _message(log, message, row.get("summary_message_id")))

        def versions(names: list[str]) -> Iterator[tuple[str, object]]:
            for name, ids in database.execute(_sql("row_ids"), {"sessions": json.dumps(names)}):
                if (row := sessions.get(name)) and not name.startswith("title-"):
                    row["row_ids"] = ids
                    yield name, (source.layout, row, list(map(tuple, database.execute(_sql("latest"), row))))

        signs = {name: (source.layout, row) for name, row in sessions.items()}
        yield from changed_among_many(database, {"messages": "session_id"}, signs, versions, read, cursor)


def _message(log: SessionLog, message: dict[str, Any], summary_id: object) -> None:
    role, time = message["role"], epoch_ms(message["created_at"])
    log.session.model = text_at(message, "model") or log.session.model
    for part in load_json(message["parts"]):
        kind, data = part["type"], as_object(part.get("data"))
        if kind == "text":
            if message.get("is_summary_message") or message["id"] == summary_id:
                log.compaction(data["text"], time)
            elif role == "assistant":
                log.assistant(data["text"], time)
            elif role == "user" and not data["text"].startswith(_INTERRUPTED):
                log.user(data["text"], time)
        elif kind == "tool_call":
            tools.begin(log.call(data["id"], data["name"], time), as_object(data.get("input")))
        elif kind == "tool_result":
            name = data["tool_call_id"]
            tools.end(log.waiting(name) or log.call(name, data.get("name", ""), time), data, time)
        elif kind == "shell_command":
            call = log.call(f"shell {log.position}", "bash", time).command(data["command"])
            call.result(data.get("output", ""), exit_code=data.get("exit_code", 0))
        elif kind not in ("reasoning", "finish", "image_url", "binary"):
            log.transcript.skipped["unknown record"] += 1

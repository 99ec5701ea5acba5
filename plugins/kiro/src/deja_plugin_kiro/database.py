"""The CLI's state database. Only its conversations are read: other tables hold credentials."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from deja_hookspecs import (
    Checkpoint,
    Cursor,
    SessionBatch,
    SessionLog,
    Source,
    as_object,
    changed_among_many,
    epoch_ms,
    load_json,
    open_sqlite,
    read_each,
    sql_files,
    sqlite_columns,
    text_at,
    text_blocks,
)

from .tools import conclude, describe

Object = dict[str, Any]

_sql = sql_files(__file__)


def parse(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    with open_sqlite(source.path) as database:
        tables = [table for table in ("conversations", "conversations_v2") if sqlite_columns(database, table)]
        # Of two rows with one id, the later wins.
        rows = {
            row["id"]: {**row, "table": table} for table in tables for row in database.execute(_sql(table))
        }

        def versions(names: list[str]) -> Iterator[tuple[str, object]]:
            for name in filter(rows.__contains__, names):
                row = rows[name]
                if row["table"] == "conversations_v2":
                    rows[name] = {**database.execute(_sql("details"), row).fetchone(), "table": row["table"]}
                yield name, rows[name]

        def read(log: SessionLog) -> None:
            row, session = rows[log.session.id], log.session
            document = load_json(database.execute(_sql("value").format(**row), row).fetchone()[0])
            session.cwd = text_at(row, "cwd")
            session.model = text_at(as_object(document.get("model_info")), "model_id") or text_at(
                document, "model"
            )
            session.started, session.updated = (
                epoch_ms(row.get("created_at")),
                epoch_ms(row.get("updated_at")),
            )
            # The summary took the place of the turns before those that are left.
            for summary in text_blocks(document.get("latest_summary"))[:1]:
                log.compaction(summary)
            read_each(log, document["history"], partial(_exchange, log))

        yield from changed_among_many(database, {}, rows, versions, read, cursor)


def _exchange(log: SessionLog, exchange: Any) -> None:
    # The earliest releases kept a pair.
    user, reply = exchange if isinstance(exchange, list) else (exchange["user"], exchange["assistant"])
    ((kind, asked),), (answer,) = user["content"].items(), reply.values()
    time = epoch_ms(user.get("timestamp"))
    read_each(log, asked.get("tool_use_results"), partial(_result, log, time, kind == "CancelledToolUses"))
    log.user(asked.get("prompt") or "", time)
    time = (
        epoch_ms(as_object(as_object(exchange).get("request_metadata")).get("stream_end_timestamp_ms"))
        or time
    )
    log.assistant(answer.get("content") or "", time)
    read_each(
        log,
        answer.get("tool_uses"),
        lambda use: describe(log.call(use["id"], use["name"], time), use["args"]),
    )


def _result(log: SessionLog, time: int | None, cancelled: bool, result: Object) -> None:
    call = log.waiting(result["tool_use_id"]) or log.call(result["tool_use_id"], "", time)
    parts = [] if cancelled else [part.get("Text", part.get("Json")) for part in result["content"]]
    conclude(call, parts, time, cancelled or result.get("status") == "Error")

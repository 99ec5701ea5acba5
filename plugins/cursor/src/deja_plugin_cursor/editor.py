"""The editor's databases: one for all current chats, and one for each workspace."""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from deja_hookspecs import (
    MALFORMED,
    Checkpoint,
    Cursor,
    SessionBatch,
    SessionLog,
    Source,
    as_object,
    changed_among_many,
    changed_sessions,
    load_json,
    local_path,
    open_sqlite,
    read_object,
    sql_files,
    sqlite_columns,
    sqlite_source,
    text_at,
)

from .bubbles import Composer, folder_of, time_of
from .tools import Object

_sql = sql_files(__file__)
_DATABASE = "state.vscdb"
_COMPOSERS, _CHAT_TABS = "composer.composerData", "workbench.panel.aichat.view.aichat.chatdata"
_CHAT_OF_BUBBLE = "CASE WHEN key GLOB 'bubbleId:*' THEN substr(key, 10, instr(substr(key, 10), ':') - 1) END"


def sources(user: Path) -> Iterator[Source]:
    workspaces = [
        sqlite_source(path, path.with_name("workspace.json"), layout="workspace")
        for path in sorted(user.glob(f"workspaceStorage/*/{_DATABASE}"))
    ]
    if (path := user / "globalStorage" / _DATABASE).is_file():
        sidecars = (file for source in workspaces for file in (source.path, *source.sidecars))
        yield sqlite_source(path, *sidecars, layout="global")
    yield from workspaces


def holds(user: Path, chat: str) -> bool:
    """Whether the editor wrote this chat."""
    with suppress(OSError, sqlite3.Error), open_sqlite(user / "globalStorage" / _DATABASE) as database:
        return _value(database, "cursorDiskKV", f"composerData:{chat}") is not None
    return False


def parse_global(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    with open_sqlite(source.path) as database:
        store = _GlobalStore(database, source)
        tables = {"cursorDiskKV": _CHAT_OF_BUBBLE}
        yield from changed_among_many(database, tables, store.signs, store.versions, store.read, cursor)


def parse_workspace(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    """The chats from before they moved to the global database."""
    skipped = Counter[str]()
    with open_sqlite(source.path) as database:
        composers = _listed(database, _COMPOSERS, "allComposers", skipped)
        tabs = _listed(database, _CHAT_TABS, "tabs", skipped)
    chats = {chat.get("composerId", ""): chat for chat in composers if _inline(chat)}
    for number, tab in enumerate(tabs):
        chats[text_at(tab, "tabId", "id") or f"{source.path.parent.name}-{number}"] = {
            "name": tab.get("chatTitle"),
            "lastUpdatedAt": tab.get("lastSendTime"),
            "conversation": tab.get("bubbles"),
        }
    folder = _workspace_folder(source.path.parent)

    def read(log: SessionLog) -> None:
        chat = chats[log.session.id]
        Composer(log).read(chat, _inline(chat), folder)

    return changed_sessions(((name, (chat, folder)) for name, chat in chats.items()), read, cursor, skipped)


class _GlobalStore:
    def __init__(self, database: sqlite3.Connection, source: Source) -> None:
        self.database = database
        self.headers: dict[str, Object] = {}
        self.folders: dict[str, str | None] = {}
        for path in source.sidecars:
            if path.name == _DATABASE and (folder := _workspace_folder(path.parent)):
                # A damaged workspace database is reported as a source of its own.
                with suppress(OSError, sqlite3.Error), open_sqlite(path) as workspace:
                    for header in _listed(workspace, _COMPOSERS, "allComposers", Counter()):
                        self.folders[str(header.get("composerId"))] = folder
        headers = _listed(database, "composer.composerHeaders", "allComposers", Counter())
        if {"composerId", "value"} <= sqlite_columns(database, "composerHeaders"):
            headers += [
                as_object(row[1]) | {"composerId": row[0]} for row in database.execute(_sql("headers"))
            ]
        for header in headers:
            name = str(header.get("composerId"))
            self.headers[name] = {key: header[key] for key in ("name", "subagentInfo") if header.get(key)}
            self.folders[name] = folder_of(header) or self.folders.get(name)
        composers = database.execute(_sql("composers")) if sqlite_columns(database, "cursorDiskKV") else ()
        self.signs = {
            name: (zlib.crc32(value), self.headers.get(name), self.folders.get(name))
            for name, value in composers
        }

    def versions(self, names: list[str]) -> Iterator[tuple[str, object]]:
        """A replaced bubble gets a new row id. One that is updated in place is among the last."""
        for name in filter(self.signs.__contains__, names):
            ids = self.database.execute(_sql("bubble_ids"), {"chat": name}).fetchone()[0]
            latest = [row[0] for row in self.database.execute(_sql("latest"), {"ids": ids})]
            check, header, folder = self.signs[name]
            yield name, (ids, [check, *(zlib.crc32(data or b"") for data in latest)], header, folder)

    def read(self, log: SessionLog) -> None:
        name = log.session.id
        if not (composer := as_object(_value(self.database, "cursorDiskKV", f"composerData:{name}"))):
            log.transcript.skipped["malformed"] += 1
        facts = self.headers.get(name, {}) | {key: value for key, value in composer.items() if value}
        Composer(log, self._content).read(facts, self._bubbles(name, composer), self.folders.get(name))

    def _bubbles(self, name: str, composer: Object) -> Iterator[Object]:
        # Rewinds and rewrites leave bubbles behind, so only the listed ones count.
        if headers := composer.get("fullConversationHeadersOnly"):
            inline = as_object(composer.get("conversationMap"))
            for header in map(as_object, headers):
                key = str(header.get("bubbleId"))
                stored = _value(self.database, "cursorDiskKV", f"bubbleId:{name}:{key}") or inline.get(key)
                if stored is not None:
                    bubble = as_object(stored)
                    yield bubble and header | bubble
        elif bubbles := _inline(composer):
            yield from bubbles
        else:
            rows = self.database.execute(_sql("bubbles"), {"chat": name})
            yield from sorted((as_object(row[0]) for row in rows), key=lambda bubble: time_of(bubble) or 0)

    def _content(self, key: str) -> str | None:
        data = _value(self.database, "cursorDiskKV", key) if key.startswith("composer.content.") else None
        return None if data is None else data.decode(errors="replace")


def _value(database: sqlite3.Connection, table: str, key: str) -> bytes | None:
    row = database.execute(_sql("value").format(table=table), {"key": key}).fetchone()
    return row[0] if row else None


def _listed(database: sqlite3.Connection, key: str, field: str, skipped: Counter[str]) -> list[Object]:
    """A list of objects in ItemTable. That table also holds the sign-in, so only named keys are read."""
    value = _value(database, "ItemTable", key) if sqlite_columns(database, "ItemTable") else None
    try:
        items = list(load_json(value).get(field) or ()) if value else []
    except MALFORMED:
        items = [None]
    objects = [item for item in items if isinstance(item, dict)]
    skipped.update(["malformed"] * (len(items) - len(objects)))
    return objects


def _inline(composer: Object) -> list[Object]:
    bubbles = composer.get("conversation") or list(as_object(composer.get("conversationMap")).values())
    return list(map(as_object, bubbles)) if isinstance(bubbles, list) else []


def _workspace_folder(storage: Path) -> str | None:
    uri = text_at(read_object(storage / "workspace.json"), "folder")
    return uri and local_path(uri)

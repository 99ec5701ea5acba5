"""Task folders: where an extension keeps them, and the facts that lie beside a conversation."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from deja_hookspecs import (
    Checkpoint,
    Environment,
    Relation,
    SessionBatch,
    SessionLog,
    Source,
    as_object,
    epoch_ms,
    listed,
    load_json,
    modified,
    read_each,
    read_object,
    stamp,
    text_at,
    whole_session,
)

if TYPE_CHECKING:
    from .task import Task

_COMMENT = r'("(?:[^"\\\n]|\\.)*")|//.*|/\*(?s:.*?)(?:\*/|\Z)'


def storage_folders(env: Environment, extension: str, setting: str | None = None) -> Iterator[Path]:
    """An extension's storage in each editor, and the folder that the editor's `setting` moves it to."""
    for user in env.editor_folders():
        yield (folder := user / f"globalStorage/{extension}")
        if setting and folder.is_dir():
            settings = user / "settings.json"
            if moved := _moved(settings, stamp(settings), setting):
                yield moved


@lru_cache(maxsize=32)
def _moved(settings: Path, version: str, setting: str) -> Path | None:
    try:
        text = settings.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None
    if setting not in text:
        return None
    found = re.search(rf'"{re.escape(setting)}"\s*:\s*"(?:[^"\\]|\\.)*"', re.sub(_COMMENT, r"\1", text))
    path = Path(text_at(as_object(f"{{{found[0]}}}"), setting) or "") if found else None
    return path if path and path.is_absolute() else None


def task_sources(root: Path) -> Iterator[Source]:
    """The tasks below a storage folder."""
    tasks = root / "tasks"
    for name in sorted(os.listdir(tasks)) if tasks.is_dir() else ():
        for file in ("api_conversation_history.json", "claude_messages.json"):
            if (path := tasks / f"{name}/{file}").is_file():
                yield Source(path, (path.with_name("history_item.json"),), "task", key=str(path.parent))
                break


def parse_task(source: Source, dialect: type[Task] | None = None) -> Iterator[SessionBatch | Checkpoint]:
    from .task import Task

    def read(log: SessionLog) -> None:
        _facts(log, source.path)
        read_each(log, load_json(source.path.read_bytes()), (dialect or Task)(log).message)

    return whole_session(source.path.parent.name, read)


def _facts(log: SessionLog, path: Path) -> None:
    session, tasks = log.session, path.parents[1]
    # The lists change with every task, so they are no sidecars: an entry changes when its own task does.
    item = (
        read_object(path.with_name("history_item.json"))
        or listed(tasks / "_index.json", "id", session.id, "entries")
        or listed(tasks.parent / "state" / "taskHistory.json", "id", session.id)
    )
    session.cwd = text_at(item, "workspace", "cwdOnTaskInitialization")
    session.model = text_at(item, "modelId")
    session.started = epoch_ms(int(session.id)) if session.id.isdecimal() and len(session.id) == 13 else None
    session.updated = epoch_ms(item.get("ts")) or modified(path)
    if parent := text_at(item, "parentTaskId"):
        session.parent, session.relation, session.agent = parent, Relation.SUBAGENT, text_at(item, "mode")

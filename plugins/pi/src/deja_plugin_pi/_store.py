"""The session files below a root, and what their names and places say."""

import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from deja_hookspecs import Source, as_object, optional_text, walk, walk_entries

_STEM = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z_(.+)")
_MANAGED = "managed"


def sources(root: Path) -> Iterator[Source]:
    """Each session file once. Projects' folders get renamed and copied, so they are no part of a key."""
    found: dict[str, Source] = {}
    top, inside = str(root), os.path.join(root, "")
    for file in walk_entries(root, ".jsonl"):
        scope, *below = file.path.removeprefix(inside).split(os.sep)
        key = f"{top}/*/{'/'.join(below)}" if below and _STEM.match(below[0]) else file.path
        layout = _MANAGED if below and scope.startswith("v2-") else ""
        source = Source(file.path, layout=layout, key=key)
        if key not in found or _rank(source) > _rank(found[key]):
            found[key] = source
    yield from found.values()


def _rank(source: Source) -> tuple[bool, int]:
    try:
        return is_managed(source), source.path.stat().st_size
    except OSError:
        return False, -1


def is_managed(source: Source) -> bool:
    """Whether it lies in a ``v2-<digest>`` folder. gjc writes those, also into a root shared with pi."""
    return source.layout == _MANAGED


def named_id(name: str) -> str | None:
    """The session id in a ``<time>_<id>`` name, with or without the suffix."""
    return match[1] if (match := _STEM.match(name.removesuffix(".jsonl"))) else None


def spawner(path: Path) -> str | None:
    """The id of the session that ran this one: a subagent lies in a folder named after its parent's file."""
    for folder in path.parents[:3]:
        if found := _header_id(Path(f"{folder}.jsonl")) or named_id(folder.name):
            return found
    return None


def origin(path: Path, reference: str) -> tuple[str, bool]:
    """The id of the session that a header names by id or path, and whether its file is still in the store."""
    name = re.split(r"[/\\]", reference)[-1]
    session_id = named_id(name) or name.removesuffix(".jsonl")
    ending = name if name.endswith(".jsonl") else f"_{name}.jsonl"
    nearby = chain(walk(path.parent, ending, depth=0), walk(path.parent.parent, ending, depth=1))
    file = next(nearby, None)
    return (file and _header_id(file)) or session_id, file is not None


def _header_id(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            # A dialect may put a title line before the header.
            entries = [as_object(file.readline(1 << 16)) for _ in range(2)]
    except OSError:
        return None
    return next((optional_text(e.get("id")) for e in entries if e.get("type") == "session"), None)

"""Where a Codex home keeps rollouts, and the forms that their files take."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO

import orjson
from deja_hookspecs import as_object, unpacked

FOLDERS = ("sessions", "archived_sessions")

_UUID7 = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")


def home_of(rollout: Path) -> Path | None:
    return next((folder.parent for folder in rollout.parents if folder.name in FOLDERS), None)


def made_at(identifier: object) -> int | None:
    """When a thread or turn began, in epoch milliseconds, if its id says so."""
    match = _UUID7.fullmatch(identifier) if isinstance(identifier, str) else None
    return int(match[1] + match[2], 16) if match else None


def has_rollout(home: Path | None, thread: str | None) -> bool:
    """Whether a thread's file exists. Only the days on which it can have begun are listed."""
    if home is None or (began := made_at(thread)) is None:
        return False
    days = (datetime.fromtimestamp(began / 1000, UTC) + timedelta(days=shift) for shift in (0, -1, 1))
    folders = [*(home / "sessions" / f"{day:%Y/%m/%d}" for day in days), home / "archived_sessions"]
    return any(any(folder.glob(f"rollout-*-{thread}.jsonl*")) for folder in folders)


@contextmanager
def open_lines(path: Path, skip: Callable[[str], None]) -> Iterator[BinaryIO]:
    """A rollout of any form as JSON lines."""
    with path.open("rb", buffering=1 << 20) as file:
        if path.suffix == ".zst":
            yield unpacked(file, skip)
        elif path.suffix == ".json":
            document = as_object(file.read())
            items = document.get("items")
            entries = [document.get("session"), *(items if isinstance(items, list) else [])]
            yield io.BytesIO(b"".join(orjson.dumps(entry) + b"\n" for entry in entries))
        else:
            yield file

"""Codex: one rollout file for each thread, and an index of their titles."""

from collections.abc import Iterator
from pathlib import Path

from deja_hookspecs import (
    Checkpoint,
    Cursor,
    Environment,
    InstallTarget,
    Location,
    SessionBatch,
    Source,
    hookimpl,
    walk_entries,
)

from . import wiring
from .stores import FOLDERS

API_VERSION = 1

_TITLES = "titles"


def _rollouts(folder: Path) -> Iterator[Source]:
    home = str(folder.parent)
    # Archiving moves a file and compressing renames it. A plain file sorts before its compressed twin.
    for file in walk_entries(folder, ".jsonl", ".jsonl.zst", ".json"):
        if file.name.startswith("rollout-") or not file.name.endswith(".json"):
            yield Source(file.path, key=f"{home}/{file.name.removesuffix('.zst')}")


def _titles(index: Path) -> Iterator[Source]:
    if index.is_file():
        yield Source(index, layout=_TITLES)


@hookimpl
def discover(env: Environment) -> Iterator[Location]:
    xcode = env.home / "Library/Developer/Xcode/CodingAssistant/codex"
    has_xcode = env.platform == "darwin" and not env.roots("codex", [])
    homes = env.roots("codex", [wiring.current_home(env)])
    for home in dict.fromkeys(homes + env.roots("xcode-codex", [xcode] if has_xcode else [])):
        for name in FOLDERS:
            yield Location(home / name, _rollouts(home / name))
        index = home / "session_index.jsonl"
        yield Location(index, _titles(index))


@hookimpl
def parse(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    from .reader import CodexReader
    from .titles import TitleReader

    return (TitleReader if source.layout == _TITLES else CodexReader)(source).parse(cursor)


@hookimpl
def install_target(env: Environment) -> InstallTarget:
    return wiring.target(env)

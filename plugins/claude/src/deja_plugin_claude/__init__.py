"""Claude Code: one JSONL file for each session and each subagent run."""

import os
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

__all__ = ["API_VERSION", "discover", "install_target", "parse", "sources"]

API_VERSION = 1

# Runs that Claude Code starts for itself. A compaction's summary is also in the parent's file.
_INTERNAL_RUNS = ("agent-acompact-", "agent-aprompt_suggestion-")
_SUBAGENTS = f"{os.sep}subagents{os.sep}"


def sources(projects: Path) -> Iterator[Source]:
    """The transcripts below a `projects` folder."""
    below = len(str(projects))
    for file in walk_entries(projects, ".jsonl"):
        if file.name.startswith("agent-"):
            if not file.name.startswith(_INTERNAL_RUNS):
                yield Source(file.path, (Path(file.path.removesuffix(".jsonl") + ".meta.json"),))
        elif _SUBAGENTS not in file.path[below:]:
            yield Source(file.path)


def _mirrored(mirror: Path) -> Iterator[Source]:
    for projects in sorted([*mirror.glob("*/.claude/projects"), *mirror.glob("*/config/projects")]):
        yield from sources(projects)


@hookimpl
def discover(env: Environment) -> Iterator[Location]:
    chosen = env.roots("claude", [])
    config = wiring.config_folder(env)
    defaults = [config / "projects", config / "transcripts", env.xdg_config / "claude" / "projects"]
    if env.platform == "darwin":
        defaults.append(env.home / "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig/projects")
    for root in chosen or dict.fromkeys(defaults):
        yield Location(root, sources(root))
    for mirror in [] if chosen else env.roots("cc-mirror", [env.home / ".cc-mirror"]):
        yield Location(mirror, _mirrored(mirror))


@hookimpl
def parse(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    from .reader import ClaudeReader

    return ClaudeReader(source).parse(cursor)


@hookimpl
def install_target(env: Environment) -> InstallTarget:
    return wiring.target(env)

"""Copilot Chat in VS Code: the editor's record of each chat, and the extension's transcripts."""

import os
from collections.abc import Iterator
from pathlib import Path

from deja_hookspecs import (
    GUIDANCE,
    Checkpoint,
    Cursor,
    Environment,
    File,
    HookDialect,
    InstallTarget,
    Item,
    Location,
    Moment,
    Payload,
    Piece,
    SessionBatch,
    Source,
    Variables,
    hook_command,
    hookimpl,
    mcp_server,
    read_event,
    slash_command,
)

API_VERSION = 1

_EXTENSION = "GitHub.copilot-chat"
_HOOKS = {
    "SessionStart": Moment.CONTEXT,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.TOOL,
    "PostToolUse": Moment.TOOL_AFTER,
    "PreCompact": Moment.PRECOMPACT,
}


def _users(env: Environment) -> list[Path]:
    return env.roots("copilot-chat", env.editor_folders("Code", "Code - Insiders", "VSCodium"))


def _names(folder: str | Path) -> list[str]:
    """A folder's entries, with each log before the document that it replaced."""
    try:
        return sorted((name for name in os.listdir(folder) if name[0] != "."), reverse=True)
    except FileNotFoundError, NotADirectoryError:
        return []


def _chats(owner: str, folder: str, sidecar: str | None = None, layout: str = "") -> Iterator[Source]:
    """The forms of one chat share a key, so only the first is read."""
    for name in _names(f"{owner}/{folder}"):
        stem, suffix = os.path.splitext(name)
        if suffix in (".json", ".jsonl"):
            sidecars = (Path(owner, sidecar),) if sidecar else ()
            yield Source(Path(owner, folder, name), sidecars, layout, key=f"{owner}/{stem}")


def _workspaces(storage: Path) -> Iterator[Source]:
    for name in _names(storage):
        yield from _chats(f"{storage}/{name}", "chatSessions", "workspace.json")
        yield from _chats(f"{storage}/{name}", f"{_EXTENSION}/transcripts", "workspace.json", "events")


def _profiles(profiles: Path) -> Iterator[Source]:
    for name in _names(profiles):
        yield from _workspaces(profiles / name / "workspaceStorage")
        yield from _chats(f"{profiles}/{name}", "globalStorage/emptyWindowChatSessions")


@hookimpl
def discover(env: Environment) -> Iterator[Location]:
    for user in _users(env):
        yield Location(storage := user / "workspaceStorage", _workspaces(storage))
        if user.is_dir():
            empty = "globalStorage/emptyWindowChatSessions"
            yield Location(user / empty, _chats(str(user), empty))
            yield Location(user / "profiles", _profiles(user / "profiles"))


@hookimpl
def parse(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    from . import chats
    from .events import Events

    return Events(source).parse(cursor) if source.layout else chats.parse(source)


@hookimpl
def install_target(env: Environment) -> InstallTarget:
    users, hooks = _users(env), env.home / ".copilot" / "hooks" / "deja-vscode.json"
    wiring: list[Piece] = []
    for user in [user for user in users if user.is_dir()] or users[:1]:
        wiring += [
            mcp_server(user / "mcp.json", "servers", type="stdio"),
            File(
                user / "prompts" / "deja.instructions.md",
                f'---\napplyTo: "**"\n---\n\n{GUIDANCE}',
                guidance=True,
            ),
            slash_command(user / "prompts" / "deja.prompt.md", ""),
        ]
    return InstallTarget(
        name="GitHub Copilot Chat",
        aliases=["vscode"],
        present=[user / "globalStorage" / _EXTENSION.lower() for user in users],
        wiring=wiring,
        auto=[
            Item(hooks, ("hooks", event), {"type": "command", "command": hook_command(moment), "timeout": 10})
            for event, moment in _HOOKS.items()
        ],
        dialect=HookDialect(
            delivers=frozenset({Moment.CONTEXT, Moment.TOOL, Moment.TOOL_AFTER}), is_caller=_is_caller
        ),
    )


def _is_caller(payload: Payload, variables: Variables) -> bool:
    """VS Code also runs the hooks of Claude Code and Copilot CLI."""
    return _EXTENSION.lower() in read_event(payload, variables).transcript_path.lower()

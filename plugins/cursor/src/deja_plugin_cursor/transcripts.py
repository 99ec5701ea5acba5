"""The transcripts under `projects`, as JSON lines or older plain text. They hold calls but no results."""

import re
from collections.abc import Iterator
from pathlib import Path

from deja_hookspecs import (
    Checkpoint,
    Cursor,
    JsonlReader,
    Relation,
    SessionBatch,
    SessionLog,
    Source,
    as_object,
    changed_sessions,
    read_object,
    text_at,
    walk,
)

from .messages import Messages
from .tools import Object, path_of

_ROLE = re.compile(r"^(user|assistant):[ \t]*\n", re.MULTILINE)
_MARKER = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?", re.MULTILINE)
_MARGIN = re.compile(r"\n(?=\S)")
_ARGUMENT = re.compile(r"^  (\w+):(?: |$)", re.MULTILINE)
#: The arguments of the tools whose values span lines. Any other name there is part of a value.
_ARGUMENTS = {
    "Shell": {"command", "description", "working_directory", "block_until_ms", "timeout", "is_background"}
    | {"required_permissions"},
    "StrReplace": {"path", "old_string", "new_string", "replace_all"},
    "Write": {"path", "contents"},
}


def sources(projects: Path) -> Iterator[Source]:
    for folder in sorted(projects.glob("*/agent-transcripts")):
        sidecars = (folder.with_name(".workspace-trusted"),)
        for path in walk(folder, ".jsonl", ".txt"):
            yield Source(path, sidecars, path.suffix)


def project_folder(path: Path) -> Path:
    return next(folder.parent for folder in path.parents if folder.name == "agent-transcripts")


def parse_lines(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    return _Lines(source).parse(cursor)


def parse_text(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    def read(log: SessionLog) -> None:
        messages = Messages(log)
        pieces = _ROLE.split(source.path.read_text(encoding="utf-8-sig", errors="replace"))
        if pieces[0].strip():
            log.transcript.skipped["unknown record"] += 1
        for role, text in zip(pieces[1::2], pieces[2::2], strict=True):
            _add(source, messages, role, text if role == "user" else list(_blocks(text)))
        _facts(source, log)

    return changed_sessions([(source.path.stem, None)], read, None)


class _Lines(JsonlReader):
    def read(self, entry: Object) -> None:
        if "role" in entry:
            messages = Messages(self.transcript.log(self.source.path.stem), self.state.get("time"))
            _add(self.source, messages, entry["role"], entry["message"]["content"])
            self.state["time"] = messages.time
        elif entry.get("type") != "turn_ended":
            self.skip("unknown record")

    def finish(self) -> None:
        for log in self.transcript.logs.values():
            _facts(self.source, log)


def _add(source: Source, messages: Messages, role: str, content: object) -> None:
    session = messages.log.session
    if not session.cwd and not messages.log.position:
        session.cwd = _trusted(source)
    if not session.cwd and isinstance(content, list):
        inputs = (as_object(block.get("input")) for block in content if isinstance(block, dict))
        paths = (
            path_of(given) or text_at(given, "working_directory", "target_directory") for given in inputs
        )
        name = project_folder(source.path).name
        session.cwd = next(filter(None, (_folder_named(name, path) for path in paths if path)), None)
    messages.add({"role": role, "content": content})


def _trusted(source: Source) -> str | None:
    return text_at(read_object(source.sidecars[0]), "workspacePath")


def _facts(source: Source, log: SessionLog) -> None:
    path, session = source.path, log.session
    session.cwd = _trusted(source) or session.cwd
    session.project_hint = project_folder(path).name
    session.updated = path.stat().st_mtime_ns // 1_000_000
    if path.parent.name == "subagents":
        session.relation = Relation.SUBAGENT
        if (parent := path.parents[1].name) != "agent-transcripts":
            session.parent = parent


def _folder_named(name: str, path: str) -> str | None:
    """The folder above `path` that Cursor would give this name. The name alone cannot be decoded."""

    def letters(text: str) -> str:
        return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")

    wanted = letters(name)
    ends = (found.start() for found in re.finditer(r"[/\\]|$", path[:1000]))
    # A folder whose own name is not ASCII leaves no trace in the name, so the longest match is the best.
    return max(
        (path[:end] for end in ends if wanted and letters(path[:end]) == wanted), key=len, default=None
    )


def _blocks(text: str) -> Iterator[Object]:
    """An assistant's turn of plain text as content blocks."""
    pieces = _MARKER.split(text)
    yield {"type": "text", "text": pieces[0]}
    for marker, body in zip(pieces[1::2], pieces[2::2], strict=True):
        name, _, rest = body.partition("\n")
        name = name.strip()
        if marker == "Tool call" and (name in _ARGUMENTS or name == "ApplyPatch"):
            yield {"type": "tool_use", "name": name, "input": _arguments(name, rest) or rest.strip()}
            continue
        own, *speech = _MARGIN.split(body, maxsplit=1)
        if marker == "Tool call":
            yield {"type": "tool_use", "name": name, "input": _arguments(name, own)}
        yield {"type": "text", "text": "".join(speech)}


def _arguments(tool: str, text: str) -> Object:
    names, found = _ARGUMENTS.get(tool), dict[str, re.Match[str]]()
    if text.lstrip().startswith("*** Begin Patch"):
        return {}
    for match in _ARGUMENT.finditer(text):
        if names is None or match[1] in names:
            found.setdefault(match[1], match)
    ends = [*(match.start() for match in found.values()), len(text)][1:]
    return {key: text[m.end() : end].rstrip("\n") for (key, m), end in zip(found.items(), ends, strict=True)}

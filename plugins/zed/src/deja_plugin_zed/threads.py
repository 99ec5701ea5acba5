"""The table of threads, each a JSON document that is replaced at every save."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from deja_hookspecs import (
    Call,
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
    local_path,
    open_sqlite,
    read_each,
    sql_files,
    sqlite_columns,
    text_at,
)

Object = dict[str, Any]

MAX_THREAD_BYTES = 256 << 20

_sql = sql_files(__file__)
# To reach a column that is stored after the document, SQLite reads through the document.
_BEFORE_DOCUMENT = {"id", "summary", "updated_at"}
_COLUMNS = {*_BEFORE_DOCUMENT, "created_at", "parent_id", "folder_paths", "folder_paths_order"}
_SHELLS = ("terminal", "sandboxed_terminal")
_EDITS = ("edit_file", "write_file", "streaming_edit_file", "create_file")
_FILES = ("read_file", "move_path", "copy_path", "delete_path", "save_file", "restore_file_from_disk")
_QUIET = ("thinking", "now", "update_plan", "skill")
_STOPPED = (
    "The user stopped this command",
    "Command terminated unexpectedly",
    "Command failed or was interrupted",
)
_FAILED = re.compile(r'Command ".*?" (?:failed with exit code (-?\d{1,10})\.|timed out\.)', re.DOTALL)
_LINE_NUMBER = re.compile(r"^ *\d+\t", re.MULTILINE)


def parse(source: Source, cursor: Cursor | None) -> Iterator[SessionBatch | Checkpoint]:
    with open_sqlite(source.path) as database:
        columns = sqlite_columns(database, "threads") & _COLUMNS
        rows: dict[str, Object] = {}

        def select(query: str, columns: set[str], **values: str) -> dict[str, Object]:
            sql = _sql(query).format(columns=", ".join(sorted(columns)))
            return {row["id"]: row for row in as_dicts(database.execute(sql, values))} if columns else {}

        def versions(names: list[str]) -> Iterable[tuple[str, object]]:
            rows.update(select("named_threads", columns, ids=json.dumps(names)))
            return rows.items()

        def read(log: SessionLog) -> None:
            kind, data = database.execute(_sql("document"), {"id": log.session.id}).fetchone()
            data = _unpacked(data) if kind == "zstd" else data
            if len(data) > MAX_THREAD_BYTES:
                log.transcript.skipped["oversized"] += 1
                return
            document = load_json(data)
            read_each(log, document["messages"], Thread(log, rows[log.session.id], document).message)

        signs = select("threads", columns & _BEFORE_DOCUMENT)
        yield from changed_among_many(database, {}, signs, versions, read, cursor)


def _unpacked(data: bytes) -> bytes:
    from compression import zstd

    try:
        return zstd.ZstdDecompressor().decompress(data, MAX_THREAD_BYTES + 1)
    except zstd.ZstdError as error:
        raise ValueError("damaged thread") from error


def _text(content: Any) -> str:
    """The text of a result: a string, ``{"Text": ...}``, or a list of those."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    return content if isinstance(content, str) else text_at(as_object(content), "Text") or ""


def _roots(row: Object, worktrees: list[Object]) -> list[str]:
    """The workspace's folders in the order in which Zed shows them."""
    paths = (text_at(row, "folder_paths") or "").splitlines()
    order = (text_at(row, "folder_paths_order") or "").split(",")
    if len(order) == len(paths) and all(place.isdecimal() for place in order):
        paths = [path for _, path in sorted(zip(map(int, order), paths, strict=True))]
    return paths or [path for tree in worktrees if (path := text_at(tree, "worktree_path"))]


class Thread:
    def __init__(self, log: SessionLog, row: Object, document: Object) -> None:
        self.log, session = log, log.session
        snapshots = as_object(document.get("initial_project_snapshot")).get("worktree_snapshots")
        worktrees = list(map(as_object, snapshots or ()))
        self.roots = _roots(row, worktrees)
        session.cwd = next(iter(self.roots), None)
        own = next((tree for tree in worktrees if tree.get("worktree_path") == session.cwd), {})
        git = as_object(own.get("git_state"))
        session.branch, session.remote = text_at(git, "current_branch"), text_at(git, "remote_url")
        title = text_at(row, "summary") or text_at(document, "title", "summary")
        session.title = None if title in ("New Thread", "New Agent Thread") else title
        session.model = text_at(as_object(document.get("model")), "model")
        session.started, session.updated = epoch_ms(row.get("created_at")), epoch_ms(row.get("updated_at"))
        if parent := text_at(row, "parent_id"):
            session.parent, session.relation = parent, Relation.SUBAGENT

    def message(self, message: Any) -> None:
        if message == "Resume":
            return
        if "role" in message:
            self._old_message(message)
        elif "User" in message:
            self._prompt(message["User"]["content"])
        elif "Agent" in message:
            read_each(self.log, message["Agent"]["content"], self._part)
            read_each(self.log, list(as_object(message["Agent"].get("tool_results")).values()), self._result)
        elif "Compaction" in message:
            self.log.compaction(text_at(message["Compaction"], "Summary") or "")
        else:
            self.log.transcript.skipped["unknown record"] += 1

    def _old_message(self, message: Object) -> None:
        pieces = [part["text"] for part in message.get("segments") or () if part["type"] == "text"]
        text = "".join(pieces) or message.get("text", "")
        if message["role"] == "assistant":
            self.log.assistant(text)
        elif message["role"] == "user" and not message.get("is_hidden"):
            self.log.user(text)
        read_each(self.log, message.get("tool_uses"), self._use)
        read_each(self.log, message.get("tool_results"), self._result)

    def _prompt(self, parts: list[Object]) -> None:
        words, files = [], []
        for part in parts:
            uri = part["Mention"]["uri"] if "Mention" in part else ""
            if isinstance(uri, dict):
                path = text_at(
                    as_object(uri.get("File") or uri.get("Selection") or uri.get("Symbol")), "abs_path"
                )
            else:
                path = local_path(uri) if uri.startswith("file://") else None
            files += [path] if path else []
            words.append(f"@{PurePosixPath(path).name}" if path else part.get("Text", ""))
        self.log.user("".join(words))
        for path in files:
            self.log.call(None, "attachment").file(path).result("")

    def _part(self, part: Object) -> None:
        if "Text" in part:
            self.log.assistant(part["Text"])
        elif "ToolUse" in part:
            self._use(part["ToolUse"])
        elif not part.keys() & {"Thinking", "RedactedThinking", "Image"}:
            self.log.transcript.skipped["unknown record"] += 1

    def _use(self, use: Object) -> None:
        call, arguments = self.log.call(use["id"], use["name"]), as_object(use.get("input"))
        if arguments.keys() == {"type", "value"}:
            arguments = as_object(arguments["value"])
        if call.tool in _SHELLS:
            call.command(arguments.get("command", ""))
        elif call.tool in _EDITS or call.tool in _FILES:
            named = [text_at(arguments, key) for key in ("path", "source_path", "destination_path")]
            for path in filter(None, [*named, *arguments.get("paths", ())]):
                call.file(self._path(path))

    def _result(self, result: Object) -> None:
        name, text = result["tool_use_id"], _text(result.get("content"))
        call = self.log.waiting(name) or self.log.call(name, result.get("tool_name") or "")
        output = as_object(result.get("output"))
        if result.get("is_error") or (call.tool in _EDITS and ("error" in output or "Error" in output)):
            call.result(text, failed=True)
        elif call.tool in _SHELLS:
            _ran(call, text)
        elif call.tool in _EDITS:
            if path := text_at(output, "input_path", "original_path"):
                self._edit(call, self._path(path), output)
            call.result("")
        elif call.tool == "read_file":
            call.result(_LINE_NUMBER.sub("", text) if _LINE_NUMBER.match(text) else text)
        else:
            call.result("" if call.tool in _QUIET else text)

    def _edit(self, call: Call, path: str, output: Object) -> None:
        if diff := text_at(output, "diff"):
            call.patch(diff, path)
        elif (old := output.get("old_text") or "") != (new := output.get("new_text") or ""):
            call.edit(path, old, new)

    def _path(self, path: str) -> str:
        """A tool's path begins with the name of one of the workspace's folders."""
        first = re.split(r"[/\\]", path, maxsplit=1)[0]
        root = next((root for root in self.roots if root.endswith((f"/{first}", f"\\{first}"))), None)
        return root + path[len(first) :] if first and root else path


def _ran(call: Call, text: str) -> None:
    failure = _FAILED.match(text)
    framing = text[failure.end() :] if failure else text
    output = framing.partition("```\n")[2].rpartition("\n```")[0]
    if failure or text.startswith(_STOPPED):
        code = int(failure[1]) if failure and failure[1] else None
        call.result(output or (framing.strip() if code else ""), exit_code=code, failed=True)
    elif text.startswith("Command cancelled"):
        call.result("", failed=True)
    else:
        fenced = text.startswith(("```\n", "Command output too long", "Command executed successfully."))
        call.result(output if fenced else text, exit_code=0)

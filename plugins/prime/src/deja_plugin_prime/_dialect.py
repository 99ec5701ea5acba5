"""How Prime Agent's entries differ from pi's: its one tool runs Python cells."""

import ast
import re
import warnings
from collections.abc import Mapping
from typing import Any, ClassVar

from deja_hookspecs import Call, Relation, as_object, optional_text, text_of, without_tags
from deja_plugin_pi import Dialect

_SHELL_CELL = re.compile(r"\s*%%(?:ba)?sh\b.*\n")
_STATUS = re.compile(r"returned non-zero exit status (\d{1,10})\.\s*\Z")
_ESCAPE = re.compile(r"^[ \t]*!(?!=)(.+)", re.MULTILINE)
_TASK = "[task from parent]"
# A whole cell that is a shell script is recorded under this name: only then is its status the command's.
_SCRIPT = "%%bash"


class Prime(Dialect):
    entries: ClassVar[Mapping[str, str | None]] = {
        **Dialect.entries,
        "git_state": "git_state",
        "custom_message": "task",
        **dict.fromkeys(("service_tier_change", "session_state", "agent_status", "child_usage_attributed")),
    }
    roles: ClassVar[Mapping[str, str | None]] = {**Dialect.roles, "custom": "task"}
    tools: ClassVar[Mapping[str, str]] = {**Dialect.tools, "ipython": "cell"}

    def header(self, entry: dict[str, Any], time: int | None) -> None:
        super().header(entry, time)
        self.git_state(entry, time)
        if entry.get("rlmDepth") and self.path.parent.name.startswith("sub-"):
            session = self.log.session
            session.parent, session.relation = session.parent or self.path.parents[1].name, Relation.SUBAGENT

    def git_state(self, entry: dict[str, Any], time: int | None) -> None:
        git, session = as_object(entry.get("git")), self.log.session
        session.branch = optional_text(git.get("branch")) or session.branch
        session.remote = optional_text(git.get("repoUrl")) or session.remote

    def task(self, entry: dict[str, Any], time: int | None) -> None:
        if (text := text_of(entry.get("content"))).startswith(_TASK):
            self.log.user(self.typed(text), time)

    def typed(self, text: str) -> str:
        return super().typed(text).removeprefix(_TASK)

    def cell(self, call: Call, arguments: dict[str, Any]) -> None:
        code = arguments.get("code") or ""
        if magic := _SHELL_CELL.match(code):
            call.tool = _SCRIPT
            call.command(code[magic.end() :])
        else:
            for command in _commands(code):
                call.command(command)

    def end(self, call: Call, message: dict[str, Any], time: int | None) -> None:
        if call.tool not in ("ipython", _SCRIPT):
            super().end(call, message, time)
            return
        details = as_object(message.get("details"))
        text = without_tags(text_of(message.get("content")), "ipython_kernel_reset")
        failed = bool(message.get("isError")) or details.get("status") in ("error", "aborted")
        if call.tool == _SCRIPT:
            status = _STATUS.search(as_object(details.get("error")).get("evalue") or "")
            # The Python traceback of a failed script says nothing about the script.
            streams = "\n".join(filter(None, (details.get("stdout"), details.get("stderr"))))
            code = int(status[1]) if status else None if failed else 0
            call.result(streams if status else text, time, exit_code=code, failed=failed)
        elif call.rows:
            call.detach()
            call.output(text, time)
        else:
            call.result(text, time, failed=failed)
        for diff in details.get("diffs") or ():
            self.log.call(None, "edit", time).edit(diff["path"], diff["oldStr"], diff["newStr"]).result("")


def _commands(code: str) -> list[str]:
    """The literal arguments of `bash(...)` in a cell, or its `!` lines if it is not plain Python."""
    if "bash(" not in code and "!" not in code:
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
    except SyntaxError, MemoryError:
        return _ESCAPE.findall(code)
    found = []
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Name("bash"), args=[ast.Constant(str(command)), *_]):
                found.append((node.lineno, node.col_offset, command))
    return [command for *_, command in sorted(found)]

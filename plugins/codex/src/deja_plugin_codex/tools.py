"""Tool calls. Codex writes a call and its output, and may also write an event that says how it ended."""

import re
from typing import Any, NamedTuple

from deja_hookspecs import Call, SessionLog, as_object, changes, inside_tag, local_path, text_of

from .shell import files_read, resolve

_SHELLS = frozenset({"exec_command", "shell_command", "shell", "local_shell", "container.exec"})
_BOOKKEEPING = re.compile(
    r"update_plan|view_image|tool_search|send_input|send_message|followup_task|list_agents"
    r"|(?:spawn|wait|close|resume|interrupt)_agent|(?:create|get|update)_goal"
)
_HEADER = re.compile(
    r"(?:(?:(?:Exit code:|Process exited with code) (?P<code>-?\d{1,10})"
    r"|Process running with session ID (?P<process>\d+)"
    r"|(?:Chunk ID|Wall time|Duration|Original token count|Total output lines|Script|Command:)[^\n]*)\n)+"
    r"Output:\n?"
)
_REFUSED = re.compile(r"(?:exec command |patch )?(?:rejected|aborted)\b|Wall time[^\n]*\naborted by user")
_BROKEN = re.compile(r"[\w ]{0,40}\b(?:failed|error)\b")
_MOVED = re.compile(r"\n\*\*\* Move to: (.+)")
_MCP_RESULT = re.compile(r'^\{"content":\[.*', re.MULTILINE)
# How many finished calls are remembered, to recognise their second record.
_RECENT = 32


class Outcome(NamedTuple):
    text: str
    exit_code: int | None = None
    #: Set while the command is still running.
    process: str | None = None


def outcome(output: Any) -> Outcome:
    """A tool's output without the header or the JSON that Codex put around it."""
    text = text_of(output.get("content") if isinstance(output, dict) else output)
    if header := _HEADER.match(text):
        code, process = header.groups()
        return Outcome(text[header.end() :], int(code) if code else None, process)
    if text.startswith('{"output"') and "metadata" in (wrapped := as_object(text)):
        return Outcome(wrapped["output"], wrapped["metadata"].get("exit_code"))
    return Outcome(text)


def user_command(log: SessionLog, text: str, time: int | None) -> None:
    """A command that the user ran with `!`."""
    ended = outcome((inside_tag(text, "result") or "").lstrip())
    call = log.call(f"shell-{log.position}", "shell", time)
    _run(call, inside_tag(text, "command") or "", log.session.cwd)
    call.result(ended.text, time, exit_code=ended.exit_code)


class Tools:
    """The calls of one parse. What is kept here matters only while a call waits; the rest is in `state`."""

    def __init__(self, log: SessionLog, state: dict[str, Any]) -> None:
        self.log, self.state = log, state
        #: Commands that outlived their call, by process id; and what they have printed, by call id.
        self._running: dict[str, str] = {}
        self._printed: dict[str | None, list[str]] = {}
        #: For each call that polls a running command, that command's process id.
        self._polls: dict[str, str] = {}

    def begin(self, item: dict[str, Any], time: int | None) -> None:
        name, call_id = item.get("name", "local_shell"), item.get("call_id") or item.get("id")
        arguments = as_object(item.get("arguments") or item.get("action"))
        call = self.log.call(call_id, name, time)
        folder = self.state.get("cwd") or self.log.session.cwd
        if workdir := arguments.get("workdir") or arguments.get("working_directory"):
            folder = resolve(folder, workdir)
        if name in _SHELLS:
            _run(call, arguments.get("cmd") or arguments.get("command") or "", folder)
        elif name == "apply_patch":
            _patch(call, item.get("input") or arguments.get("input") or "", folder)
        elif name in ("read_file", "view_image"):
            call.file(resolve(folder, arguments.get("file_path") or arguments["path"]))
        elif name == "write_stdin" and call_id:
            self._polls[call_id] = str(arguments.get("session_id"))
        elif name in ("exec", "wait"):
            self.state["scripted"] = False

    def end(self, item: dict[str, Any], time: int | None) -> None:
        call_id = item.get("call_id")
        call = self.log.waiting(call_id)
        if call is None and call_id in self.state.get("done", ()):
            return
        call = call or self.log.call(call_id, "")
        ended = outcome(item["output"])
        if call.tool == "write_stdin":
            call.detach()
            polled = self.log.waiting(self._running.get(self._polls.pop(call_id or "", "")))
            if polled is None and self.state.get("events"):
                return
            call = polled or call
        if ended.process and call.id:
            self._running[ended.process] = call.id
            self._printed.setdefault(call.id, []).append(ended.text)
            call.output(ended.text, time)
        else:
            self._end(call, ended, time)
            self._remember(call.id)

    def command_ended(self, event: dict[str, Any], time: int | None) -> None:
        """A command's own event: the only record of one that a script ran."""
        # The user's own command is also written as a message, and a poll is no command.
        if event.get("source") in ("user_shell", "unified_exec_interaction"):
            return
        self.state["events"] = True
        call, is_new = self._call_of(event, "exec_command", time)
        if call is None:
            return
        folder = local_path(event.get("cwd") or "") or self.log.session.cwd
        if is_new:
            _run(call, event["command"], folder)
        for parsed in event.get("parsed_cmd") or ():
            if parsed.get("type") == "read" and parsed.get("path"):
                call.file(resolve(folder, parsed["path"]))
        if event.get("status") == "declined":
            call.result("", failed=True)
            return
        output = (event.get("aggregated_output") or _streams(event)).removeprefix(
            "".join(self._printed.pop(call.id, ()))
        )
        code = event.get("exit_code")
        call.result(output, time, exit_code=code, failed=bool(code) or event.get("status") == "failed")

    def patch_ended(self, event: dict[str, Any], time: int | None) -> None:
        """A patch's own event: the only record of one that a script applied, and of a deleted file's text."""
        call, _ = self._call_of(event, "apply_patch", time)
        if call is None:
            return
        is_new = not call.rows
        for path, change in (event.get("changes") or {}).items():
            if change["type"] == "delete":
                call.edit(path, change.get("content", ""), "")
            elif is_new and change["type"] == "add":
                call.edit(path, "", change["content"])
            elif is_new:
                call.patch(change["unified_diff"], path).file(change.get("move_path") or path)
        failed = event.get("success") is False or event.get("status") in ("failed", "declined")
        call.result(_streams(event) if failed else "", time, failed=failed)

    def _call_of(self, event: dict[str, Any], tool: str, time: int | None) -> tuple[Call | None, bool]:
        """The call that an event ends, unless its output did; and whether the event is its first record."""
        call_id = event.get("call_id") or event["id"]
        call = self.log.waiting(call_id)
        if call is None and call_id in self.state.get("done", ()):
            return None, False
        if call is None:
            self.state["scripted"] = True
            return self.log.call(call_id, tool, time), True
        self._remember(call_id)
        return call, False

    def _end(self, call: Call, ended: Outcome, time: int | None) -> None:
        text, code = ended.text, ended.exit_code
        self._printed.pop(call.id, None)
        if code is None and _REFUSED.match(text):
            call.result("", failed=True)
        elif call.tool == "apply_patch":
            failed = bool(code) or (code is None and not text.startswith("Success"))
            call.result(text if failed else "", time, failed=failed)
        elif call.tool == "request_user_input":
            call.detach()
            for answer in as_object(text).get("answers", {}).values():
                self.log.user(text_of(answer.get("answers")), time)
        elif _BOOKKEEPING.fullmatch(call.tool) or (
            call.tool in ("exec", "wait") and self.state.get("scripted")
        ):
            # What a script prints repeats the events of the commands that it ran.
            call.result("")
        elif call.tool in _SHELLS and code is None and not _BROKEN.match(text):
            call.output(text, time)
            call.detach()
        elif call.tool in _SHELLS:
            call.result(text, time, exit_code=code, failed=code != 0)
        else:
            if '{"content":[' in text:
                text = _MCP_RESULT.sub(_unwrapped, text)
            call.result(text, time, exit_code=code)

    def _remember(self, call_id: str | None) -> None:
        if call_id:
            self.state["done"] = [*self.state.get("done", ())[-_RECENT:], call_id]


def _unwrapped(line: re.Match[str]) -> str:
    """A script prints the result of an MCP tool as JSON, of which only the text blocks say anything."""
    blocks = as_object(line[0]).get("content")
    typed = blocks is not None and all(isinstance(block, dict) and "type" in block for block in blocks)
    return text_of(blocks) if typed else line[0]


def _streams(event: dict[str, Any]) -> str:
    return "\n".join(filter(None, (event.get("stdout"), event.get("stderr"))))


def _run(call: Call, command: str | list[str], folder: str | None) -> None:
    # Models without the patch tool apply patches through the shell.
    script = command if isinstance(command, str) else command[-1]
    if "*** Begin Patch" in script and (command[0] == "apply_patch" or script.startswith("apply_patch")):
        call.tool = "apply_patch"
        _patch(call, script[script.index("*** Begin Patch") :], folder)
    elif call.command(command).rows:
        for path in files_read(call.rows[0][2], folder):
            call.file(path)


def _patch(call: Call, patch: str, folder: str | None) -> None:
    for path, old, new in changes(patch):
        call.edit(resolve(folder, path), old, new)
    for path in _MOVED.findall(f"\n{patch}"):
        call.file(resolve(folder, path.strip()))

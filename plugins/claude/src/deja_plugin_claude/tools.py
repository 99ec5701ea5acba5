"""What Claude Code's tool calls did, and their results without its framing."""

import re
from pathlib import Path
from typing import Any

from deja_hookspecs import Call, SessionLog, inside_tag, text_of, without_tags

_SHELLS = frozenset({"Bash", "PowerShell"})
_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_BOOKKEEPING = re.compile(
    r"Todo(?:Write|Read)|Task(?:Create|Update|List|Get|Stop)|Kill(?:Bash|Shell)|(?:Enter|Exit)PlanMode"
    r"|exit_plan_mode|Skill|SlashCommand|ToolSearch|SendMessage|Team(?:Create|Delete)"
)
_EXIT = re.compile(r"Exit code (-?\d{1,10})(?:\n|$)")
_REFUSED = re.compile(
    r"The user doesn't want to (?:proceed|take this action)|\[Request interrupted by user"
    r"|Claude requested permissions|Permission (?:to use|for this)|<tool_use_error>(?:Sibling|Cancelled)"
)
_INTERRUPTED = "[Request interrupted by user for tool use]"
_FEEDBACK = "the user said:\n"
_ANSWER = re.compile(r'(?:: |, )"([^\n]{1,1000}?)"="(.{1,20000}?)"(?=, "|\. | user notes| selected|$)', re.S)
_LINE_NUMBER = re.compile(r"\n *+\d++[→\t]")
_AGENT_TRAILER = re.compile(r"(?:^|\n)agentId: \w+[^\n]*\s*\Z")
_SAVED_TO = re.compile(r"saved to: [^\n]*[/\\]([\w-]+\.txt)\n")
_MAX_SAVED_BYTES = 4 << 20


def begin(log: SessionLog, block: dict[str, Any], time: int | None) -> None:
    """Record a `tool_use` block."""
    name, arguments = block["name"], block.get("input") or {}
    call = log.call(block.get("id"), name, time)
    path = arguments.get("file_path") or arguments.get("notebook_path") or ""
    if name in _SHELLS:
        call.command(arguments.get("command", ""))
    elif name in ("Read", "NotebookRead"):
        call.file(path)
    elif name in ("Edit", "MultiEdit"):
        for edit in arguments.get("edits") or [arguments]:
            call.edit(path, edit.get("old_string", ""), edit.get("new_string", ""))
    elif name in _EDITORS:
        call.edit(path, "", arguments.get("content") or arguments.get("new_source") or "")
    elif name in ("ExitPlanMode", "exit_plan_mode"):
        log.assistant(arguments.get("plan", ""), time)


def end(log: SessionLog, block: dict[str, Any], details: Any, time: int | None, transcript: Path) -> None:
    """Record a `tool_result` block. `details` is the `toolUseResult` of its line."""
    call_id = block.get("tool_use_id")
    call = log.waiting(call_id) or log.call(call_id, "")
    details = details if isinstance(details, dict) else {}
    text = without_tags(text_of(block.get("content")), "system-reminder")
    if text.startswith("<persisted-output>"):
        text = _saved_output(text, transcript)
    if block.get("is_error") or details.get("interrupted"):
        _fail(call, text, time)
    elif call.tool in _SHELLS:
        _end_command(call, text, details, time)
    elif call.tool == "AskUserQuestion":
        call.detach()
        for question, answer in (details.get("answers") or dict(_ANSWER.findall(text))).items():
            log.assistant(question, time)
            log.user(text_of(answer), time)
    else:
        if call.tool == "Write" and isinstance(old := details.get("originalFile"), str):
            call.replaced(old)
        call.result(_output(call.tool, text), time, failed=False)


def _fail(call: Call, text: str, time: int | None) -> None:
    if _REFUSED.match(text):
        call.result("", failed=True)
        feedback = text.partition(_FEEDBACK)[2].partition("\n\nNote: The user's next message")[0]
        if not feedback.startswith("The user wants to clarify"):
            call.log.user(feedback, time)
        return
    code = None
    if header := _EXIT.match(text):
        code, text = int(header[1]), text[header.end() :]
    if text.startswith(_INTERRUPTED):
        code, text = None, text.removeprefix(_INTERRUPTED)
    if text.startswith("<tool_use_error>"):
        text = inside_tag(text, "tool_use_error") or text
    call.result("" if _BOOKKEEPING.fullmatch(call.tool) else text, time, exit_code=code, failed=True)


def _end_command(call: Call, text: str, details: dict[str, Any], time: int | None) -> None:
    if details.get("backgroundTaskId") or text.startswith("Command running in background with ID"):
        call.detach()
        return
    head, _, last = text.rpartition("\n")
    if last.startswith(("Shell cwd was reset to ", "(Bash completed with no output)")):
        text = head
    # Claude Code excuses some statuses, such as grep's 1, and does not say which it saw.
    call.result(text, time, exit_code=None if details.get("returnCodeInterpretation") else 0, failed=False)


def _output(tool: str, text: str) -> str:
    if tool == "Read":
        # A pattern that begins with a newline is found twice as fast as one that begins with ^.
        return _LINE_NUMBER.sub("\n", f"\n{text}")[1:]
    if tool in _EDITORS or _BOOKKEEPING.fullmatch(tool):
        return ""
    if tool in ("Agent", "Task"):
        return _agent_report(text)
    if tool in ("BashOutput", "TaskOutput"):
        return "\n".join(filter(None, (inside_tag(text, tag) for tag in ("stdout", "stderr", "output"))))
    if tool == "WebSearch":
        return text.partition("\nREMINDER: You MUST")[0]
    return text


def _agent_report(text: str) -> str:
    if text.startswith("Async agent launched"):
        return ""
    text = _AGENT_TRAILER.sub("", without_tags(text, "usage"))
    if text.startswith("[Subagent hand-back]"):
        return "\n".join(line.removeprefix("  ") for line in text.split("\n")[1:])
    return text


def _saved_output(notice: str, transcript: Path) -> str:
    """Output too large for the transcript: its file in the session's own folder, or else its preview."""
    if named := _SAVED_TO.search(notice, 0, 2000):
        folder = next((p.parent for p in transcript.parents if p.name == "subagents"), None)
        path = (folder or transcript.with_suffix("")) / "tool-results" / named[1]
        try:
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= _MAX_SAVED_BYTES:
                return path.read_text("utf-8", "replace")
        except OSError:
            pass
    preview = notice.partition("\nPreview")[2].partition("\n")[2]
    return preview.rpartition("</persisted-output>")[0].removesuffix("...\n")

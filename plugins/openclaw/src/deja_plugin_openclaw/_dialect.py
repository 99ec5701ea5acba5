"""How OpenClaw's entries differ from pi's."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

from deja_hookspecs import Call, Relation, as_object, text_of, without_tags
from deja_plugin_pi import Dialect

_INTERNAL = ("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>")
# A heading, then a fenced block or the lines up to a blank one.
_METADATA = re.compile(
    r"^.*(?:⟦openclaw:ctx⟧|\(untrusted[^()\n]*\):(?=\n```json))(?:\n```json\n(?:(?!```).*\n)*```|(?:\n.+)*)$",
    re.MULTILINE,
)
_CHANNEL_CONTEXT = re.compile(r"^Context: ⟦openclaw:ctx⟧$", re.MULTILINE)
_CLOCK = re.compile(r"\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] *")
_TIMER = (
    "[OpenClaw ",
    "[Subagent Context]",
    "Read HEARTBEAT.md",
    "Follow the heartbeat monitor",
    "A new session was started via /new",
    "Pre-compaction memory flush",
)
_SILENCE = ("NO_REPLY", "HEARTBEAT_OK", "ANNOUNCE_SKIP")
_TASK_END = "Begin. Execute the assigned task to completion."
_STATUS = re.compile(r"\(Command exited with code (-?\d{1,10})\)\s*\Z")


def _without_clock(text: str) -> str:
    return text[clock.end() :] if (clock := _CLOCK.match(text)) else text


class OpenClaw(Dialect):
    entries: ClassVar[Mapping[str, str | None]] = {**Dialect.entries, "reset": None, "leaf": None}
    tools: ClassVar[Mapping[str, str]] = {**Dialect.tools, "exec": "command", "apply_patch": "patch"}
    quiet = Dialect.quiet | {"apply_patch", "update_plan", "session_status", "sessions_yield", "tool_search"}

    def header(self, entry: dict[str, Any], time: int | None) -> None:
        super().header(entry, time)
        self.log.session.project_hint = (
            None if self.log.session.cwd else f"openclaw-{self.path.parents[1].name}"
        )
        if self.state.pop("inherits", False) and time:
            self.state["forked"] = time

    def user(self, message: dict[str, Any], time: int | None) -> None:
        is_task = "[Subagent Task]" in text_of(message["content"])
        is_child = self.log.session.relation is Relation.SUBAGENT
        if is_task or is_child or as_object(message.get("provenance")).get("kind") in (None, "external_user"):
            super().user(message, time)

    def typed(self, text: str) -> str:
        first, *rest = text.split(_INTERNAL[0])
        text = first + "".join(part.partition(_INTERNAL[1])[2] for part in rest)
        text = without_tags(text, "active_memory_plugin")
        if "⟦openclaw:ctx⟧" in text or "(untrusted" in text:
            text = _METADATA.sub("", _without_clock(_CHANNEL_CONTEXT.split(text)[0]))
        else:
            text = _without_clock(text)
        text = _without_clock(text.strip())
        if text.startswith("[Subagent ") and (task := f"\n{text}".partition("\n[Subagent Task]")[2]):
            return task.removeprefix(":").removesuffix(_TASK_END)
        return "" if text.startswith(_TIMER) else super().typed(text)

    def assistant(self, message: dict[str, Any], time: int | None) -> None:
        content = message["content"]
        if text_of(content).strip() in _SILENCE:
            calls = [block for block in content if isinstance(block, dict) and "text" not in block]
            message = message | {"content": calls}
        # What was sent to a chat is written back under these names.
        if message.get("model") in ("delivery-mirror", "gateway-injected"):
            message = message | {"model": None}
        super().assistant(message, time)

    def patch(self, call: Call, arguments: dict[str, Any]) -> None:
        call.patch(arguments.get("input") or "")

    def end(self, call: Call, message: dict[str, Any], time: int | None) -> None:
        details = as_object(message.get("details"))
        if call.tool != "exec":
            super().end(call, message, time)
        elif details.get("status") in ("running", "approval-pending"):
            call.detach()
        else:
            text = details.get("aggregated") or text_of(message.get("content"))
            failed = bool(message.get("isError")) or details.get("status") in ("failed", "error")
            code = details.get("exitCode", None if failed else 0)
            if status := _STATUS.search(text, max(0, len(text) - 80)):
                text, code = text[: status.start()], int(status[1])
            call.result(self.output(call, text), time, exit_code=code, failed=failed or None)

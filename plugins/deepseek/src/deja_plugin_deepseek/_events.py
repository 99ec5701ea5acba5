"""The events of a session's log."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from deja_hookspecs import (
    JsonlReader,
    Relation,
    Role,
    SessionLog,
    as_object,
    epoch_ms,
    optional_text,
    text_of,
    unpacked,
)

from . import _tools

_BOOKKEEPING = re.compile(
    r"(?:agent|agent-preset|approval|command|compaction|feedback|goal|hook|llm|permission|plan|request|sandbox"
    r"|schedule|session|step|subagent|system|team|todo|tool-workflow|turn|web)/.+"
    r"|assistant/attempt|tool/(?:code|ptc)-dispatch-start|(?:reasoning|tool-call)-chunks"
)


class EventLog(JsonlReader):
    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with super().open() as file:
            yield unpacked(file, self.skip) if self.source.path.suffix == ".zstd" else file

    def read(self, entry: dict[str, Any]) -> None:
        kind = entry["type"]
        if kind == "session":
            self._header(entry)
        # A replacement stands in for earlier events, which are still in the log.
        elif not isinstance(entry.get("surfaceOp"), dict) and not self._inherited(entry):
            log = self.transcript.log(self.state.setdefault("id", self.source.path.parent.name))
            self._event(log, kind, entry.get("data") or {}, epoch_ms(entry.get("time") or entry.get("time0")))

    def _header(self, entry: dict[str, Any]) -> None:
        session = self.transcript.log(entry["id"]).session
        self.state["id"] = session.id
        session.cwd, session.started = optional_text(entry.get("cwd")), epoch_ms(entry.get("createdAt"))
        if parent := optional_text(entry.get("parentSession")):
            child = entry.get("origin") == "subagent"
            session.parent, session.relation = parent, Relation.SUBAGENT if child else Relation.FORK
            session.agent = optional_text(entry.get("agentPreset")) if child else None
            # Without the parent's log, a fork may hold the only copy of what it inherited.
            if child or any(folder.name == parent for folder in self.source.path.parents[1].iterdir()):
                self.state["seed"] = int(entry.get("seedLength") or 0)

    def _inherited(self, entry: dict[str, Any]) -> bool:
        seed = self.state.get("seed")
        return bool(seed and entry.get("seq", entry.get("seq0", seed)) < seed)

    def _event(self, log: SessionLog, kind: str, data: dict[str, Any], time: int | None) -> None:
        match kind:
            case "assistant/chunk":
                if data["chunk"]["type"] == "text-delta":
                    log.chunk(Role.ASSISTANT, data["chunk"]["text"], time)
            case "text-chunks":
                log.chunk(Role.ASSISTANT, "".join(data["texts"]), time)
            case "assistant/message":
                message = data.get("message", data)
                text, model = _speech(message["content"]), as_object(message.get("source")).get("model")
                _drop_deltas(log)
                log.assistant(text, time)
                log.session.model = optional_text(model) or log.session.model
            case "llm/retry":
                _drop_deltas(log)
            case "user/message":
                if data["source"]["kind"] == "user":
                    log.user(_speech(data["content"]), time)
            case "tool/call":
                _tools.begin(log.call(data["callId"], data["name"], time), as_object(data.get("arguments")))
            case "tool/result":
                message = data.get("message", data)
                result = next((b for b in message["content"] if b["type"] == "tool-result"), message)
                call_id = result.get("toolCallId") or data.get("callId") or message["source"]["callId"]
                _tools.end(log.waiting(call_id) or log.call(call_id, ""), result, time)
            case "tool/code-dispatch" | "tool/ptc-dispatch":
                call = log.call(data.get("subCallId"), data["name"], time)
                _tools.begin(call, as_object(data.get("arguments")))
                _tools.end(call, data, time)
            case "step/end" | "turn/end":
                log.end_stream()
                if kind == "turn/end":
                    log.interrupt()
            case "session/title":
                if as_object(data.get("source")).get("kind") != "fallback":
                    log.session.title = optional_text(data["title"])
            case "subagent/descriptor":
                log.session.title = optional_text(data.get("label"))
            case "compaction/summary":
                log.compaction(_speech(data["summary"]), time)
            case "session/end-seed":
                # Later formats mark the end of what was inherited here, and not in the header.
                if data.get("inherited") and "seed" in self.state:
                    log.rewind(0)
            case _ if not _BOOKKEEPING.fullmatch(kind):
                self.skip("unknown record")


def _speech(blocks: list[dict[str, Any]]) -> str:
    return text_of([block for block in blocks if block["type"] == "text"])


def _drop_deltas(log: SessionLog) -> None:
    """Streamed text counts only where no whole message follows."""
    if log.streaming:
        log.rewind(log.position - 1)

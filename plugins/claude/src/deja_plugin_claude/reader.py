"""The lines of a Claude Code transcript."""

import re
from functools import cache
from typing import Any

from deja_hookspecs import (
    JsonlReader,
    Relation,
    SessionLog,
    Source,
    epoch_ms,
    inside_tag,
    optional_text,
    read_object,
    text_of,
)

from . import lineage, speech, tools

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The field that holds the title, and its rank.
_TITLES = {"summary": ("summary", 1), "ai-title": ("aiTitle", 2), "custom-title": ("customTitle", 3)}
_BOOKKEEPING = re.compile(
    r"progress|last-prompt|mode|permission-mode|tag|pr-link|tools-used|call-started|cost-state|atis-latch"
    r"|worktree-state|content-replacement|speculation-accept|task-summary|bridge-session|result"
    r"|(?:agent|api-request|file-history|attribution|marble-origami)(?:-[\w-]+)?"
)
_QUEUE = "queued prompts"
# How many inline subagents, and how many lines of each, a later line may name as its parent.
_RECENT = 16


class ClaudeReader(JsonlReader):
    """Reads one transcript. A dialect subclasses it, and overrides `read_assistant` or `read_user`."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._stem = source.path.stem
        self._is_subagent = self._stem.startswith("agent-")
        self._main_log: SessionLog | None = None
        self._messages_of = cache(lambda stem: lineage.messages_of(source.path.with_name(f"{stem}.jsonl")))
        # These hold text, so they stay out of the cursor. They are needed only while a call waits, and a
        # parse never resumes from there.
        self._tasks: dict[str, dict[str, Any]] = {}
        self._queue: list[str] = []

    def read(self, entry: dict[str, Any]) -> None:
        kind = entry["type"]
        if kind in ("user", "assistant", "attachment", "system"):
            self._read_conversation(kind, entry)
        elif kind in _TITLES:
            self._read_title(kind, entry)
        elif kind == "queue-operation":
            self._read_queue(entry)
        elif not _BOOKKEEPING.fullmatch(kind):
            self.skip("unknown record")

    def read_assistant(self, log: SessionLog, entry: dict[str, Any], time: int | None) -> None:
        message = entry.get("message", entry)
        if entry.get("isApiErrorMessage") or (model := message.get("model")) == "<synthetic>":
            return
        if model != log.session.model and optional_text(model):
            log.session.model = model
        for block in _blocks(message):
            if block["type"] == "text":
                log.assistant(block["text"], time)
            elif block["type"] == "tool_use":
                tools.begin(log, block, time)
                if block["name"] == "Task":
                    self._tasks[block["input"].get("prompt")] = block["input"]

    def read_user(self, log: SessionLog, entry: dict[str, Any], time: int | None) -> None:
        texts = []
        for block in _blocks(entry.get("message", entry)):
            if block["type"] == "tool_result":
                tools.end(log, block, entry.get("toolUseResult"), time, self.source.path)
            elif block["type"] == "text":
                texts.append(block["text"])
        if not texts or entry.get("isMeta"):
            return
        if entry.get("isCompactSummary"):
            log.compaction(speech.summary("\n".join(texts)), time)
        elif texts[0].startswith(("<bash-input>", "<bash-stdout>", "<bash-stderr>")):
            self._read_shell(log, "".join(texts), entry.get("uuid") or "shell", time)
        elif self._is_subagent and not log.position and texts == ["Warmup"]:
            self.state["warmup"] = True
        else:
            log.user("\n".join(filter(None, map(speech.typed, texts))), time)

    def finish(self) -> None:
        if self._is_subagent and (log := self.transcript.logs.get(self.state.get("id", ""))):
            meta = read_object(self.source.path.with_suffix(".meta.json"))
            log.session.agent = optional_text(meta.get("agentType")) or log.session.agent
            log.session.title = optional_text(meta.get("description"))

    def _read_conversation(self, kind: str, entry: dict[str, Any]) -> None:
        if "warmup" in self.state:
            return
        log = main = self._main_log or self._main(entry)
        if entry.get("isSidechain") and not self._is_subagent:
            log = self._sidechain(main, entry)
        session = log.session
        session.cwd = session.cwd or optional_text(entry.get("cwd"))
        branch = entry.get("gitBranch")
        if branch != session.branch and branch != "HEAD" and optional_text(branch):
            session.branch = branch
        prompt = _queued_prompt(entry) if kind == "attachment" else ""
        if kind == "attachment" and not prompt:
            return
        if kind == "system" and entry.get("subtype") != "away_summary":
            return
        if log is main and not self._is_subagent and self._inherited(log, entry):
            return
        time = epoch_ms(entry.get("timestamp"))
        if kind == "assistant":
            self.read_assistant(log, entry, time)
        elif kind == "user":
            self.read_user(log, entry, time)
        elif kind == "system":
            log.summary(entry["content"].removesuffix("(disable recaps in /config)"), time)
        elif lineage.checksum(prompt) not in self.state.get("delivered", ()):
            self._queue = [queued for queued in self._queue if queued != prompt]
            log.user(prompt, time)

    def _main(self, entry: dict[str, Any]) -> SessionLog:
        """The log of the session that the file is named after."""
        if known := self.state.get("id"):
            self._main_log = self.transcript.log(known)
            return self._main_log
        recorded = optional_text(entry.get("sessionId"))
        if self._is_subagent:
            log = self.transcript.log(
                optional_text(entry.get("agentId")) or self._stem.removeprefix("agent-")
            )
            log.session.parent, log.session.relation = recorded, Relation.SUBAGENT
        else:
            # Lines copied on resume can carry the id of an earlier session.
            log = self.transcript.log(self._stem if _UUID.fullmatch(self._stem) else recorded or self._stem)
        self.state["id"] = log.session.id
        return log

    def _sidechain(self, main: SessionLog, entry: dict[str, Any]) -> SessionLog:
        """The subagent of an inline line. Parallel runs interleave, and only `parentUuid` parts them."""
        chains: dict[str, list[str]] = self.state.get("chains", {})
        run = optional_text(entry.get("agentId"))
        if not run:
            parent, own = entry.get("parentUuid"), optional_text(entry.get("uuid"))
            run = next((name for name, uuids in chains.items() if parent in uuids), None)
            run = run or own or f"{main.session.id}-sidechain"
            others = [item for item in chains.items() if item[0] != run][-_RECENT:]
            self.state["chains"] = dict([*others, (run, [*chains.get(run, ())[-_RECENT:], own or ""])])
        log = self.transcript.log(run)
        if not log.session.parent:
            log.session.parent, log.session.relation = main.session.id, Relation.SUBAGENT
            task = self._tasks.get(text_of(entry.get("message", {}).get("content")), {})
            log.session.agent = optional_text(task.get("subagent_type"))
            log.session.title = optional_text(task.get("description"))
        return log

    def _inherited(self, log: SessionLog, entry: dict[str, Any]) -> bool:
        """Whether a fork copied this line. If so it copied the earlier ones too, and they are taken back."""
        state = self.state
        named, followed = lineage.origin(entry, log.session.id), state.get("origin")
        for name in (named, followed) if named or followed else ():
            if not name or name == self._stem:
                continue
            held = self._messages_of(name)
            if lineage.holds(held, entry) and ("kept" not in state or state["kept"] in held):
                log.rewind(0)
                if name != followed:
                    resumed = entry.get("sessionId") == name
                    log.session.parent = state["origin"] = name
                    log.session.relation = Relation.CONTINUATION if resumed else Relation.FORK
                state.pop("kept", None)
                return True
        state["origin"], state["kept"] = None, optional_text(entry.get("uuid"))
        return False

    def _read_title(self, kind: str, entry: dict[str, Any]) -> None:
        field, rank = _TITLES[kind]
        if rank < self.state.get("title", 0) or not (title := optional_text(entry[field])):
            return
        # Claude Code also files the summaries of other sessions here.
        if (
            kind == "summary"
            and "leafUuid" in entry
            and entry["leafUuid"] not in self._messages_of(self._stem)
        ):
            return
        self._main(entry).session.title, self.state["title"] = title, rank

    def _read_shell(self, log: SessionLog, text: str, line_id: str, time: int | None) -> None:
        """A command that the user ran with `!`, or its output on a later line. No status is recorded."""
        if command := inside_tag(text, "bash-input"):
            log.call(line_id, "Bash", time).command(command)
            self.state["shell"] = line_id
        if "</bash-stdout>" in text or "</bash-stderr>" in text:
            call = log.waiting(self.state.get("shell")) or log.call(None, "Bash")
            streams = (inside_tag(text, "bash-stdout"), inside_tag(text, "bash-stderr"))
            call.output("\n".join(filter(None, streams)), time)
            call.detach()

    def _read_queue(self, entry: dict[str, Any]) -> None:
        """Prompts typed mid-turn. Many versions record one that is delivered mid-turn nowhere else."""
        log, operation = self._main(entry), entry["operation"]
        if not log.waiting(_QUEUE):
            self._queue = []
        if operation == "enqueue":
            self._queue.append(speech.queued(text_of(entry.get("content"))))
        elif operation == "dequeue":
            del self._queue[:1]
        elif self._queue:
            if operation == "remove":
                for prompt in self._queue:
                    log.user(prompt, epoch_ms(entry.get("timestamp")))
                self.state["delivered"] = [lineage.checksum(prompt) for prompt in self._queue[-_RECENT:]]
            self._queue = []
        # A call without records keeps the cursor before the prompts that still wait.
        hold = log.call(_QUEUE, "")
        if not self._queue:
            hold.detach()


def _blocks(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _queued_prompt(entry: dict[str, Any]) -> str:
    attachment = entry["attachment"]
    if attachment.get("type") != "queued_command" or attachment.get("isMeta"):
        return ""
    return speech.queued(text_of(attachment.get("prompt")))

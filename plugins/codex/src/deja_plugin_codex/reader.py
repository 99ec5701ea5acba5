"""The lines of a rollout."""

import zlib
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any, BinaryIO

from deja_hookspecs import JsonlReader, Relation, SessionLog, as_object, epoch_ms, optional_text, text_of

from . import speech, stores
from .tools import Tools, user_command

_LABELS = "internal_chat_message_metadata_passthrough"
_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call"})
_OUTPUTS = frozenset({"function_call_output", "custom_tool_call_output", "local_shell_call_output"})
_NO_HISTORY = frozenset(
    {
        "additional_tools",
        "compaction",
        "compaction_summary",
        "context_compaction",
        "ghost_snapshot",
        "image_generation_call",
        "inter_agent_communication_metadata",
        "reasoning",
        "token_usage_record",
        "tool_search_call",
        "tool_search_output",
        "web_search_call",
        "world_state",
    }
)
# Runs that Codex starts for itself. Their prompts quote other threads.
_INTERNAL_RUNS = ("guardian", "compact", "memory_consolidation")
# How many turns an undo can take back.
_UNDO_DEPTH = 64


class CodexReader(JsonlReader):
    def open(self) -> AbstractContextManager[BinaryIO]:  # type: ignore[override]
        return stores.open_lines(self.source.path, self.skip)

    @cached_property
    def log(self) -> SessionLog:
        # Without a header, the file's name still ends in the thread's id.
        name = self.source.path.name.partition(".")[0].partition("_")[0]
        return self.transcript.log(
            self.state.setdefault("id", name[len("rollout-YYYY-MM-DDThh-mm-ss-") :] or name)
        )

    @cached_property
    def tools(self) -> Tools:
        return Tools(self.log, self.state)

    def read(self, entry: dict[str, Any]) -> None:
        # The oldest files have no envelope: a header without a type, then bare items.
        kind, payload = entry.get("type"), entry.get("payload", entry)
        if kind == "session_meta" or (kind is None and "id" in entry):
            self._read_header(payload)
        elif self.state.get("internal") or ("forked" in self.state and self._inherited(payload)):
            return
        elif kind == "event_msg":
            self._read_event(payload, entry)
        elif kind == "response_item":
            self._read_item(payload.get("type", "message"), payload, entry)
        elif kind == "turn_context":
            session = self.log.session
            self.state["cwd"] = optional_text(payload.get("cwd"))
            session.cwd = session.cwd or self.state["cwd"]
            session.model = optional_text(payload.get("model")) or session.model
        elif kind == "compacted":
            self.log.compaction(speech.summary(payload.get("message") or ""), _time(entry))
        elif "record_type" not in entry:
            self._read_item(kind, payload, entry)

    def _read_header(self, header: dict[str, Any]) -> None:
        # A later header is the parent's, copied by a fork.
        if self.state.get("header"):
            return
        self.state["header"] = True
        if thread := optional_text(header.get("id")) or optional_text(header.get("session_id")):
            self.state.setdefault("id", thread)
        session, git = self.log.session, as_object(header.get("git"))
        session.cwd, session.started = optional_text(header.get("cwd")), epoch_ms(header.get("timestamp"))
        session.branch, session.remote = (
            optional_text(git.get("branch")),
            optional_text(git.get("repository_url")),
        )
        run = as_object(header.get("source")).get("subagent")
        spawn, run_type = as_object(as_object(run).get("thread_spawn")), as_object(run).get("other", run)
        parent = optional_text(header.get("parent_thread_id")) or optional_text(spawn.get("parent_thread_id"))
        forked_from = optional_text(header.get("forked_from_id"))
        session.parent = parent or forked_from
        if run or parent:
            names = (
                header.get("agent_role"),
                spawn.get("agent_role"),
                header.get("agent_nickname"),
                run_type,
            )
            session.relation, session.agent = Relation.SUBAGENT, next(filter(optional_text, names), None)
            self.state["internal"] = run_type in _INTERNAL_RUNS
        elif forked_from:
            session.relation = Relation.FORK
        has_copies = forked_from or header.get("subagent_history_start_ordinal")
        began, home = stores.made_at(thread), stores.home_of(self.source.path)
        if has_copies and began and stores.has_rollout(home, session.parent):
            self.state["forked"] = began

    def _inherited(self, payload: dict[str, Any]) -> bool:
        """Whether a line belongs to a turn that began before this thread did, and so is the parent's."""
        if turn := payload.get("turn_id") or as_object(payload.get(_LABELS)).get("turn_id"):
            began = stores.made_at(turn)
            self.state["copying"] = began is not None and began < self.state["forked"]
            if began and not self.state["copying"]:
                del self.state["forked"]
        return bool(self.state.get("copying"))

    def _read_item(self, kind: str | None, item: dict[str, Any], entry: dict[str, Any]) -> None:
        if kind in _CALLS:
            self.tools.begin(item, _time(entry))
        elif kind in _OUTPUTS:
            self.tools.end(item, _time(entry))
        elif kind == "message":
            self._read_message(item, entry)
        elif kind in ("agent_message", "inter_agent_communication"):
            text = speech.between_agents(item)
            # Agents are named like paths. A message to one below its author is a task, any other a report.
            if item["recipient"].startswith(f"{item['author']}/"):
                self.log.user(text, _time(entry))
            else:
                self.log.call(None, "agent").result(text, _time(entry))
        elif kind not in _NO_HISTORY:
            self.skip("unknown record")

    def _read_message(self, message: dict[str, Any], entry: dict[str, Any]) -> None:
        role, content, time = message["role"], message["content"], _time(entry)
        if role == "assistant" and "compaction_output" not in as_object(entry.get("metadata")):
            self._say(role, speech.said(text_of(content)), time)
        elif role == "user":
            labels = dict(enumerate(as_object(message.get(_LABELS)).get("content_item_kinds") or ()))
            session, parts = self.log.session, []
            for number, block in enumerate(content if isinstance(content, list) else [content]):
                text = text_of(block)
                session.cwd = session.cwd or speech.working_directory(text)
                if text.startswith("<user_shell_command>"):
                    user_command(self.log, text, time)
                else:
                    parts.append(speech.typed(text, labels.get(number)))
            self._say(role, "\n".join(filter(None, parts)), time)

    def _read_event(self, event: dict[str, Any], entry: dict[str, Any]) -> None:
        kind = event["type"]
        if kind == "item_completed":
            event = event["item"]
            kind = event["type"]
        if kind in ("exec_command_end", "CommandExecution"):
            self.tools.command_ended(event, _time(entry))
        elif kind in ("patch_apply_end", "FileChange"):
            self.tools.patch_ended(event, _time(entry))
        elif kind in ("user_message", "UserMessage", "agent_message", "AgentMessage"):
            role = "user" if kind in ("user_message", "UserMessage") else "assistant"
            if not self.state.get(role):
                text = text_of(event.get("message") or event.get("content"))
                clean = speech.typed if role == "user" else speech.said
                self._say(role, clean(text), _time(entry), is_event=True)
        elif kind == "thread_name_updated":
            self.log.session.title = optional_text(event.get("thread_name"))
        elif kind == "thread_rolled_back":
            turns, count = self.state.get("turns", []), event["num_turns"]
            if 0 < count <= len(turns):
                self.log.rewind(turns[-count])
                self.state["turns"] = turns[:-count]

    def _say(self, role: str, text: str, time: int | None, *, is_event: bool = False) -> None:
        """Speech is written twice, as a message and as an event. Events count until a message has come."""
        if not (text := text.strip()):
            return
        state, log = self.state, self.log
        if not state.get(role):
            checksum = zlib.crc32(text.encode())
            is_echo = not is_event and state.get("echo") == checksum
            state[role], state["echo"] = not is_event, checksum
            if is_echo:
                return
        if role == "user":
            state["turns"] = [*state.get("turns", ())[-_UNDO_DEPTH:], log.position]
            log.user(text, time)
        else:
            log.assistant(text, time)


def _time(entry: dict[str, Any]) -> int | None:
    return epoch_ms(entry.get("timestamp"))

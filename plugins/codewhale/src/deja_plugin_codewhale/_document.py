"""A session's document, and the message lists that its compactions replaced."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deja_hookspecs import (
    Relation,
    SessionLog,
    Source,
    epoch_ms,
    load_json,
    modified,
    optional_text,
    read_each,
    text_of,
    without_tags,
)

from ._tools import Tools

_SUMMARY = re.compile(
    r"\s*(?:Another language model started to solve this problem|#.*Conversation Summary \(Auto-Gen).*"
)
_STANDING_SUMMARY = re.compile(r"Conversation Summary \(Auto-Generated\)|<!-- compaction-summary:begin -->")
_ADDED = re.compile(r"\s*<codewhale:")
_MENTIONS = "\n\n---\n\nLocal context from @mentions:"

Message = dict[str, Any]


def read_session(source: Source, log: SessionLog) -> None:
    document, session = load_json(source.path.read_bytes()), log.session
    if "metadata" not in document and "messages" not in document:
        return
    facts = document["metadata"]
    session.id = optional_text(facts.get("id")) or session.id
    session.cwd, session.model = optional_text(facts.get("workspace")), optional_text(facts.get("model"))
    session.started, session.updated = epoch_ms(facts.get("created_at")), epoch_ms(facts.get("updated_at"))

    messages: list[Message] = []
    last: list[Message] = []
    for generation in (*_replaced(source.sidecars[0], log), document["messages"]):
        messages += _new(generation, last)
        last = generation
    # An unnamed session's title is the start of its first message, cut anywhere, even inside a secret.
    title = optional_text(facts.get("title")) or ""
    opening = " ".join(without_tags(_identity(messages[0]), "turn_meta").split()) if messages else ""
    if not opening.startswith(" ".join(title.rstrip(".…").split())) and not title.startswith(
        ("<", "New Session")
    ):
        session.title = title
    if parent := optional_text(facts.get("parent_session_id")):
        session.parent, session.relation = parent, Relation.FORK
        inherited = facts.get("forked_from_message_count") or 0
        # After a compaction the count is stale, and without the parent this may be the only copy.
        if (source.path.parent / f"{Path(parent).name}.json").is_file() and not any(
            map(_is_summary, messages[:inherited])
        ):
            del messages[:inherited]
    # Before 0.9.6 the summary went into the system prompt.
    _, *standing = _STANDING_SUMMARY.split(text_of(document.get("system_prompt")))
    if standing and not any(map(_is_summary, messages)):
        log.compaction(standing[-1].partition("<!-- compaction-summary:end")[0])
    tools = Tools(log.transcript, source.path, {})
    read_each(log, messages, lambda message: _read(log, tools, message))


def _replaced(artifacts: Path, log: SessionLog) -> Iterator[list[Message]]:
    for path in sorted(artifacts.glob("context-transfer-*.json"), key=modified):
        try:
            yield list(load_json(path.read_bytes()))
        except OSError, TypeError, ValueError:
            log.transcript.skipped["malformed"] += 1


def _new(messages: list[Message], earlier: list[Message]) -> list[Message]:
    """`messages` less those kept from the list before: its start, or what stands before a new summary."""
    if not earlier:
        return list(messages)
    known = set(map(_identity, earlier))
    fresh = (
        n for n, message in enumerate(messages) if _is_summary(message) and _identity(message) not in known
    )
    # Without a new summary, the compaction only pruned tool results and no message went.
    return messages[next(fresh, len(earlier)) :]


def _identity(message: Any) -> str:
    return text_of(message.get("content")) if isinstance(message, dict) else ""


def _is_summary(message: Any) -> bool:
    return _SUMMARY.match(_identity(message)) is not None


def _read(log: SessionLog, tools: Tools, message: Message) -> None:
    role, content = message["role"], message["content"]
    if role in ("system", "developer"):
        return
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block["type"] == "tool_use":
            tools.begin(block)
        elif block["type"] == "tool_result":
            result = {"toolCallId": block["tool_use_id"], "isError": block.get("is_error")}
            tools.tool_result(result | {"content": block.get("content")}, None)
        elif block["type"] == "text":
            text = block["text"]
            if role != "user":
                log.assistant(text)
            elif summary := _SUMMARY.match(text):
                log.compaction(text[summary.end() :])
            elif not _ADDED.match(text := without_tags(text, "turn_meta")):
                log.user(text.partition(_MENTIONS)[0])

"""Where the values of a config stand in its text, and what each format must know to edit them."""

import json
import re
from abc import ABC, abstractmethod
from typing import Any

from attrs import define, field

#: The way down to a value: keys, and positions in lists.
Trail = tuple[str | int, ...]


@define
class Node:
    #: Where its key or its dash begins; without one, the same as `start`.
    lead: int
    start: int
    end: int
    #: Its members stand between brackets, with commas between them.
    bracketed: bool = False
    children: dict[str | int, Node] = field(factory=dict)


class Syntax(ABC):
    name: str
    #: A run of white space and comments.
    trivia = re.compile(r"(?:\s+|#[^\n]*)*")

    def __init__(self, newline: str) -> None:
        self.newline = newline

    @abstractmethod
    def load(self, text: str) -> Any:
        """The data, or None if there is none. Raises ValueError, without quoting the text."""

    @abstractmethod
    def root(self, text: str, trail: Trail) -> Node:
        """The top value. It need list only the members of the containers along `trail`."""

    @abstractmethod
    def add(self, text: str, nodes: list[Node], trail: Trail, value: Any) -> str:
        """Add `value` at `trail`. `nodes` lead to the last container that exists, which has no brackets."""

    @abstractmethod
    def remove(self, text: str, node: Node) -> str:
        """Remove a value that stands between no brackets."""

    @abstractmethod
    def stood_empty(self, text: str, nodes: list[Node]) -> bool:
        """Whether the parent of the last of `nodes` is laid out as `add` would not have made it."""

    def inline(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def member(self, text: str, nodes: list[Node], key: str | int, value: Any, indent: str) -> str:
        """A new member for the brackets of the last of `nodes`, on a line that begins with `indent`."""
        return self.inline(value) if isinstance(key, int) else self.inline({key: value})[1:-1].strip()

    def skip(self, text: str, position: int) -> int:
        found = self.trivia.match(text, position)
        return found.end() if found else position


def nest(trail: Trail, value: Any) -> Any:
    for key in reversed(trail):
        value = [value] if isinstance(key, int) else {key: value}
    return value


def splice(text: str, start: int, end: int, new: str = "") -> str:
    return text[:start] + new + text[end:]


def line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def line_end(text: str, position: int) -> int:
    """Where the next line begins."""
    return text.find("\n", position) + 1 or len(text)


def indent_at(text: str, position: int) -> str:
    before = text[line_start(text, position) : position]
    return before[: len(before) - len(before.lstrip(" \t"))]


def begins_line(text: str, position: int) -> bool:
    return not text[line_start(text, position) : position].strip()

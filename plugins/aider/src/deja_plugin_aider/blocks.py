"""The lines of one launch, parted into what was typed, what aider printed and what the model replied."""

import re
from collections.abc import Iterator
from enum import Enum, auto

_FENCE = re.compile(r"```|</?(?:source|code|pre|codeblock|sourcecode)>$")
_PROMPT, _PRINTED, _END = "#### ", "> ", "  "


class Kind(Enum):
    TYPED = auto()
    PRINTED = auto()
    REPLY = auto()


def blocks(lines: list[str]) -> Iterator[tuple[Kind, list[str]]]:
    """Runs of lines of one kind, without their markers."""
    # aider ends its own lines with two spaces, which tells them from a reply's headings and quotes.
    # Where an editor has trimmed those, only code fences can.
    marked = any(line.endswith(_END) and line.startswith((_PROMPT, _PRINTED)) for line in lines)
    typed, printed, reply = Kind
    previous, blank, fenced, running = reply, True, False, False
    block: list[str] = []
    for line in lines:
        ended = line[-2:] == _END
        own = (previous is not reply or (blank and ended)) if marked else not fenced
        if running and not (ended and line.startswith(_PROMPT)):
            kind, text = printed, line
        elif own and f"{line} ".startswith(_PROMPT):
            kind, text = typed, line[len(_PROMPT) :]
        elif own and f"{line} ".startswith(_PRINTED):
            kind, text = printed, line[len(_PRINTED) :]
        elif line and previous is printed:
            # A reply begins with a blank line, so this is more of what was printed.
            kind, text = printed, line
        else:
            kind, text = reply, line
            if not marked and _FENCE.match(line):
                fenced = not fenced
        if kind is not previous and block:
            yield previous, block
            block = []
        block.append(text if kind is reply else text.removesuffix(_END))
        running = marked and kind is printed and not ended
        previous, blank = kind, not line
    if block:
        yield previous, block

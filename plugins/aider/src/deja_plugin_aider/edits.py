"""The edits that a reply proposes, in each of aider's formats."""

import re
from collections.abc import Iterator

from deja_hookspecs import Change, changes

_SEARCH, _DIVIDER, _REPLACE = map(re.compile, (r"<{5,9} SEARCH>?\s*$", r"={5,9}\s*$", r">{5,9} REPLACE\s*$"))
_FENCE = re.compile(r"`{3,}|</?(?:source|code|pre|codeblock|sourcecode)>")


def proposed(lines: list[str]) -> list[Change]:
    text = "\n".join(lines)
    found = list(_replacements(lines)) if "< SEARCH" in text else []
    if found:
        return found
    if "*** Begin Patch" in text:
        return list(changes(text[text.index("*** Begin Patch") :].partition("*** End Patch")[0]))
    for name, opening, body in _fenced(lines):
        is_diff = opening.endswith("diff")
        found += changes(body) if is_diff else [Change(name, "", body)]
    return found


def _name(line: str) -> str:
    return line.strip().rstrip(":").lstrip("#").strip().strip("`*")


def _replacements(lines: list[str]) -> Iterator[Change]:
    path = above = ""
    sides: list[list[str]] = []
    for line in lines:
        if not sides:
            if not line.startswith(("<", "`")):
                above = line
            elif _SEARCH.match(line):
                # A block without a name above it belongs to the file before.
                path, above, sides = _name(above) or path, "", [[]]
            elif not _FENCE.match(line):
                above = line
        elif len(sides) == 1 and _DIVIDER.match(line):
            sides.append([])
        elif len(sides) == 2 and _REPLACE.match(line):
            yield Change(path, "\n".join(sides[0]), "\n".join(sides[1]))
            sides = []
        else:
            sides[-1].append(line)


def _fenced(lines: list[str]) -> Iterator[tuple[str, str, str]]:
    """For each fenced block the line above it, its opening line and its text."""
    start, closing = 0, ""
    for number, line in enumerate(lines):
        if not closing and (fence := _FENCE.match(line)):
            start, closing = number, fence[0].replace("<", "</")
        elif closing and line.rstrip() == closing:
            yield _name(lines[start - 1]) if start else "", lines[start], "\n".join(lines[start + 1 : number])
            closing = ""

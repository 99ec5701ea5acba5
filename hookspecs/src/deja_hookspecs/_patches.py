"""The spans that a patch replaces, from a unified diff or from the ``*** Begin Patch`` syntax."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")
_AFTER_HEADER = re.compile(r"@@|diff |Index: |$")
_BOUNDARIES = ("@@", "*** ", "diff ", "Index: ", "=====")
# A line that begins otherwise is sure to belong to a hunk.
_SPECIAL = (*_BOUNDARIES, "--- ", "+++ ", "\\")


class Change(NamedTuple):
    path: str
    old: str
    new: str


def changes(patch: str, path: str = "") -> Iterator[Change]:
    """One change for each hunk. `path` names the file of a diff that has no header.

    A span runs from the hunk's first changed line to its last, with the context between them, so that
    `old` is text that really stood in the file. A file that is named but has no hunk gives an empty change.
    """
    lines, fixed = patch.split("\n"), bool(path)
    hunk: list[str] = []
    unreported, moved = False, ""
    for number, line in enumerate([*lines, "*** End Patch"]):
        if not line.startswith(_SPECIAL):
            hunk.append(line)
            continue
        named = _FILE.match(line)
        if named and line.startswith("*** Move"):
            moved = named[1].strip()
            continue
        header = line[0] == "-" and _is_header(lines, number)
        if not (header or line.startswith(_BOUNDARIES)):
            if not _is_header(lines, number - 1) and not line.startswith("\\"):
                hunk.append(line)
            continue
        if hunk and (span := _span(hunk)):
            yield Change(path, *span)
            unreported = False
        elif unreported and (named or line.startswith("*** End Patch")):
            yield Change(path, "", "")
            unreported = False
        hunk = []
        if moved and (named or line.startswith("*** End Patch")):
            yield Change(moved, "", "")
            moved = ""
        if named:
            path, unreported = named[1].strip(), True
        elif header and not fixed:
            path = _header_path(line, lines[number + 1])


def _span(hunk: list[str]) -> tuple[str, str] | None:
    """The text before and after, from the first changed line to the last."""
    old: list[str] = []
    new: list[str] = []
    context: list[str] = []
    for row in hunk:
        sign = row[:1]
        if sign == "-" or sign == "+":
            if context:
                old += context
                new += context
                context = []
            (old if sign == "-" else new).append(row[1:])
        elif old or new:
            context.append(row[1:])
    return ("\n".join(old), "\n".join(new)) if old or new else None


def _is_header(lines: list[str], number: int) -> bool:
    if not (0 <= number < len(lines) - 2 and lines[number].startswith("--- ")):
        return False
    return lines[number + 1].startswith("+++ ") and _AFTER_HEADER.match(lines[number + 2]) is not None


def _header_path(*header: str) -> str:
    old, new = (line[4:].partition("\t")[0].strip() for line in header)
    if old == new:
        return new
    return old.removeprefix("a/") if new == "/dev/null" else new.removeprefix("b/")

"""What git would ignore, from its files alone. Running git is slow, and obeys the folder's config."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class Ignored:
    def __init__(self, top: Path, general: Sequence[Path]) -> None:
        """`general` names the files of patterns that apply from `top` down, the weakest first."""
        self._top, self._general = top, general
        self._rules: dict[str, list[tuple[str, GitIgnoreSpec]]] = {}
        self._known: dict[str, bool] = {}

    def __call__(self, path: str) -> bool:
        """`path` starts below `top`, and a folder's ends in "/". OSError: the rules cannot be read."""
        if path not in self._known:
            folder = _parent(path)
            self._known[path] = bool(folder and self(folder)) or self._verdict(folder, path)
        return self._known[path]

    def _verdict(self, folder: str, path: str) -> bool:
        for base, spec in reversed(self._rules_in(folder)):
            if (verdict := spec.check_file(path.removeprefix(base)).include) is not None:
                return verdict
        return False

    def _rules_in(self, folder: str) -> list[tuple[str, GitIgnoreSpec]]:
        if folder not in self._rules:
            files = [*([] if folder else self._general), self._top / folder / ".gitignore"]
            texts = (file.read_text("utf-8-sig", "surrogateescape") for file in files if file.is_file())
            inherited = self._rules_in(_parent(folder)) if folder else []
            self._rules[folder] = inherited + [(folder, _compiled(text)) for text in texts]
        return self._rules[folder]


def _parent(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]


@lru_cache(256)
def _compiled(text: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in text.split("\n"):
        with suppress(ValueError):  # Git passes over a malformed pattern.
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return GitIgnoreSpec(patterns, backend="simple")

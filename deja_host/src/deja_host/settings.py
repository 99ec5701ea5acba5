"""What one caller asked for through its environment. A process may serve many callers, so nothing
below the faces reads `os.environ` or the current folder."""

import os
import time
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path

from attrs import frozen
from deja_hookspecs import Environment, Role, epoch_ms

from . import places
from .errors import DejaError

_ROLE_SWITCHES = {
    "DEJA_INDEX_COMMANDS": Role.COMMAND,
    "DEJA_INDEX_EDITS": Role.EDIT,
    "DEJA_INDEX_PATHS": Role.FILES,
    "DEJA_INDEX_TOOL_OUTPUT": Role.TOOL_OUTPUT,
}
_SWITCH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


class Subagents(IntEnum):
    NONE = 0
    #: The task and the answer.
    BRIEF = 1
    WHOLE = 2


@frozen
class Extent:
    """How much of a history is wanted."""

    omitted: tuple[str, ...] = ()
    subagents: Subagents = Subagents.BRIEF

    def __or__(self, other: Extent) -> Extent:
        omitted = tuple(role for role in self.omitted if role in other.omitted)
        return Extent(omitted, max(self.subagents, other.subagents))


@frozen
class Settings:
    #: With the caller's folder as PWD.
    variables: Mapping[str, str]

    @property
    def cwd(self) -> Path:
        return Path(self.variables["PWD"])

    @property
    def home(self) -> Path:
        return Path(places.home(self.variables))

    @property
    def config_folder(self) -> Path:
        return Path(places.config_folder(self.variables))

    @property
    def data_folder(self) -> Path:
        return Path(places.data_folder(self.variables))

    @property
    def store_folder(self) -> Path:
        return Path(places.store_folder(self.variables))

    @property
    def environment(self) -> Environment:
        return Environment(self.home, self.variables)

    @property
    def extent(self) -> Extent:
        omitted = tuple(role.value for name, role in _ROLE_SWITCHES.items() if self.switch(name) is False)
        depths = {None: Subagents.BRIEF, True: Subagents.WHOLE, False: Subagents.NONE}
        return Extent(omitted, depths[self.switch("DEJA_INCLUDE_SUBAGENTS")])

    @property
    def now(self) -> int:
        """Epoch milliseconds."""
        if not (value := self.text("DEJA_NOW")):
            return time.time_ns() // 1_000_000
        if (moment := epoch_ms(value)) is None:
            raise DejaError(f"DEJA_NOW is {value!r}; give a time such as 2026-03-09T12:00:00Z")
        return moment

    def text(self, name: str) -> str:
        return self.variables.get(name, "").strip()

    def words(self, name: str) -> list[str]:
        """A comma-separated variable."""
        return [word for part in self.text(name).split(",") if (word := part.strip())]

    def path(self, name: str) -> Path | None:
        return Path(value) if (value := places.chosen(self.variables, name)) else None

    def absolute(self, typed: str) -> str:
        """A path as the caller means it."""
        return os.path.normpath(self.cwd / typed.replace("~", str(self.home), typed.startswith("~")))

    def project_folder(self, typed: str) -> str | None:
        """The folder in a `--project` value, unless that is a name."""
        is_path = typed in (".", "..") or typed.startswith(("/", "~", "./", "../")) or os.path.isabs(typed)
        return self.absolute(typed) if is_path else None

    def switch(self, name: str) -> bool | None:
        """An on-or-off variable; None when it is unset."""
        if (value := self.text(name).lower()) and value not in _SWITCH:
            raise DejaError(f"{name} is {value!r}; set it to 1 or 0")
        return _SWITCH.get(value)

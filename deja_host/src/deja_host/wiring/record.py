"""What the files cannot tell about an install, such as which folders it made. Uninstalling works without it.

It holds paths, the names of deja's own keys, counts and checksums: never a value from a config.
"""

from pathlib import Path

import cattrs
import orjson
from attrs import define, field
from deja_hookspecs import read_object


@define
class Notes:
    """On one file."""

    was_empty: bool = False
    #: See `Document`.
    found: dict[str, str] = field(factory=dict)
    #: For each setting, how many neighbours it had when it was added; -1 if it was there already.
    settings: dict[str, int] = field(factory=dict)
    #: Of a whole file whose format has no comment to sign it with.
    checksum: str = ""


@define
class Record:
    files: dict[str, Notes] = field(factory=dict)
    #: The folders that were made.
    folders: list[str] = field(factory=list)

    @classmethod
    def load(cls, path: Path) -> Record:
        try:
            return cattrs.structure(read_object(path), cls)
        except cattrs.BaseValidationError:
            return cls()

    @property
    def text(self) -> str:
        return orjson.dumps(cattrs.unstructure(self), option=orjson.OPT_INDENT_2).decode() + "\n"

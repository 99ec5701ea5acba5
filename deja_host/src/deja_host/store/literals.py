"""Values as SQL text, for the few statements that take no parameters, or take them slowly."""

from pathlib import Path


def quoted(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"

"""Small operations on Arrow columns of text."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


def is_in(column: Any, *values: str) -> Any:
    return pc.is_in(column, pa.array(values, pa.string()))


def holds(column: Any, text: str) -> Any:
    """For one literal, RE2 is ten times as fast as Arrow's own search."""
    return pc.match_substring_regex(column, rf"\Q{text}\E")


def only(column: Any, rows: Any) -> Any:
    """Null in all other rows."""
    return pc.if_else(rows, column, pa.scalar(None, column.type))


def encoded(column: Any) -> list[Any]:
    """Each value as UTF-8 bytes, or None."""
    return column.cast(pa.binary()).to_pylist()  # type: ignore[no-any-return]

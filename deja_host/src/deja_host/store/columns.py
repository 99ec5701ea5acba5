"""Operations on Arrow columns of text."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from deja_host.text.terms import spaced, terms_of_runs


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


def numbered_runs(texts: Any) -> tuple[Any, Any]:
    """Each text as the numbers of its runs, and the terms of each number. Python sees a run only once."""
    valid, offsets, data = texts.buffers()
    buffers = [valid, offsets, pa.py_buffer(spaced(data.to_pybytes()))]
    runs: Any = pc.ascii_split_whitespace(
        pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)
    )
    numbered = runs.values.dictionary_encode()
    terms = pa.array(terms_of_runs(encoded(numbered.dictionary)), pa.string())
    return pa.ListArray.from_arrays(runs.offsets, numbered.indices), terms


def term_lists(texts: Any) -> Any:
    """What `terms` gives, for each text."""
    runs, terms = numbered_runs(texts)
    found = terms.take(runs.values)
    kept = pc.not_equal(found, pa.scalar(""))
    kept_before = from_zero(pc.cumulative_sum(kept.cast(pa.int32())))
    return pc.binary_join(pa.ListArray.from_arrays(kept_before.take(runs.offsets), found.filter(kept)), " ")


def from_zero(ends: Any) -> Any:
    """The offsets of lists with these ends."""
    return pa.concat_arrays([pa.array([0], ends.type), ends])

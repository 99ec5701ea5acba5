"""Indexing all text but the bulk, passage by passage."""

from collections.abc import Callable
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import re2  # type: ignore[import-untyped]

from deja_host.text import stance

from .columns import encoded, is_in, only, term_lists
from .draft import Draft
from .model import BULKY_ROLES, SPEECH_ROLES

# How many bytes of terms the full-text extension is given at a time. It bounds the extension's memory.
_BATCH_BYTES = 2 << 20


class Postings:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._bytes = 0
        self._batches: set[int] = set()

    def add(self, records: pa.RecordBatch) -> pa.RecordBatch:
        """From records that have their `rid`. Return them with their `length` and `stance`."""
        ranked = pc.invert(is_in(records["role"], *BULKY_ROLES))
        found = term_lists(only(records["text"], ranked))
        lengths = only(pc.add(pc.count_substring(found, " "), pa.scalar(1, pa.int32())), ranked)
        stances = _stances(only(records["text"], is_in(records["role"], *SPEECH_ROLES)))
        records = records.append_column("length", lengths).append_column("stance", stances)
        passages = records.select(["rid", "role", "length", "stance"]).append_column("terms", found)
        passages = passages.filter(ranked)
        if passages.num_rows:
            self._batches.add(batch := self._bytes // _BATCH_BYTES)
            self._draft.fill("passages", {"new_passages": passages}, batch=batch)
            self._bytes += found.nbytes
        return records

    def index(self) -> None:
        """Outside the draft's transaction, since the extension writes to another database."""
        for batch in sorted(self._batches):
            self._draft.run("batch", batch=batch)
            self._draft.run("index")
        if self._batches:
            self._draft.run("sort_postings")


def _stances(turns: Any) -> Any:
    # A question settles nothing, so sentences that end in a question mark are left out.
    said = pc.utf8_lower(pc.replace_substring_regex(turns, r"[^.!?\n]*\?", "."))
    phrases = _phrases()
    return pa.array(
        [sum(1 << n for n in phrases(text) or ()) if text else 0 for text in encoded(said)], pa.uint8()
    )


@cache
def _phrases() -> Callable[[bytes], list[int] | None]:
    """Tells which bits of a stance a text sets; see the macros in `prepare.sql`."""
    together = re2.Set.SearchSet()
    for pattern in (stance.CHOSE, stance.SOLVED, stance.REVERTED):
        together.Add(pattern.encode())
    together.Compile()
    return together.Match  # type: ignore[no-any-return]

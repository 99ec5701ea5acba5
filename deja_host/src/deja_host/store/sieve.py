"""Indexing the bulk, which is most of a history's text. It is found by span, not by record."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .columns import from_zero, is_in, numbered_runs
from .draft import Draft
from .model import BULKY_ROLES

# The sieve is sorted in memory, a batch at a time. Few segments need two.
_BATCH_TEXT_BYTES, _BATCH_TERM_BYTES = 96 << 20, 6 << 20


class Sieve:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._runs = self._text_bytes = self._term_bytes = 0

    def add(self, records: pa.RecordBatch) -> None:
        """From records that have their `span`."""
        bulk = records.select(["span", "role", "text"]).filter(is_in(records["role"], *BULKY_ROLES))
        if not bulk.num_rows:
            return
        runs, terms = numbered_runs(bulk["text"])
        tables = {"new_bulk": bulk.set_column(2, "runs", runs), "new_runs": pa.record_batch({"terms": terms})}
        if not self._runs:
            self._draft.run("sieve_batch")
        self._draft.fill("sieve", tables, first=self._runs)
        self._runs += len(terms)
        self._text_bytes += bulk.nbytes
        self._term_bytes += terms.nbytes
        if self._text_bytes > _BATCH_TEXT_BYTES or self._term_bytes > _BATCH_TERM_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._runs:
            return
        self._runs = self._text_bytes = self._term_bytes = 0
        for entries in self._draft.run("sieve_entries").to_arrow_table().to_batches():
            self._draft.fill("sort_sieve", {"new_lists": _gathered(entries)})


def _gathered(entries: Any) -> pa.RecordBatch:
    """A row for each list. DuckDB would need several times the memory for this, and cannot spill it."""
    offsets = from_zero(pc.call_function("run_end_encode", [entries["list"]]).run_ends)
    blocks = pa.ListArray.from_arrays(offsets, entries["entry"])
    return pa.record_batch({"list": entries["list"].take(offsets[:-1]), "blocks": blocks})

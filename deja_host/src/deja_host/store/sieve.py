"""Indexing the bulk, which is most of a history's text. Python sees only the distinct runs of each chunk."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from deja_host.text.terms import spaced, terms_of_runs

from .columns import encoded, is_in
from .draft import Draft
from .model import BULKY_ROLES


class Sieve:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._runs = 0

    def add(self, records: pa.RecordBatch) -> None:
        """From records that have their `span`."""
        bulk = records.select(["span", "role", "text"]).filter(is_in(records["role"], *BULKY_ROLES))
        if not bulk.num_rows:
            return
        runs: Any = pc.ascii_split_whitespace(_spaced(bulk["text"]))
        numbered = runs.values.dictionary_encode()
        terms = pa.array(terms_of_runs(encoded(numbered.dictionary)), pa.string())
        bulk = bulk.set_column(2, "runs", pa.ListArray.from_arrays(runs.offsets, numbered.indices))
        tables = {"new_bulk": bulk, "new_runs": pa.record_batch({"terms": terms})}
        self._draft.fill("sieve", tables, first=self._runs)
        self._runs += len(terms)


def _spaced(texts: Any) -> Any:
    valid, offsets, data = texts.buffers()
    buffers = [valid, offsets, pa.py_buffer(spaced(data.to_pybytes()))]
    return pa.Array.from_buffers(texts.type, len(texts), buffers, offset=texts.offset)

"""Writing one segment: spans of records, the state of their sources, and all that is derived from them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from attrs import asdict, evolve, fields
from deja_hookspecs import Session

from .batches import joined
from .database import Database
from .draft import Draft
from .literals import quoted
from .manifest import Segment
from .model import DERIVATION, SourceState, Span
from .postings import Postings
from .sieve import Sieve
from .work import add_work

#: How much text is indexed at a time. It bounds the memory of a build.
CHUNK_BYTES = 8 << 20

_SPAN_IDS = 4096
# Up to so many records are scanned in one step, and need no index.
_FEW_RECORDS = 2048

_TIMES = ("started", "updated", "read_at")
_FACTS, _STATE = (
    [(field.name, pa.int64() if field.name in _TIMES else pa.string()) for field in fields(model)]
    for model in (Session, SourceState)
)
_SOURCES = pa.schema(_STATE)
_SPAN_FIELDS: list[Any] = [
    ("span", pa.int64()),
    ("harness", pa.string()),
    ("source", pa.string()),
    ("start", pa.int32()),
    ("clues", pa.list_(pa.string())),
    *_FACTS,
]
_SPANS = pa.schema(_SPAN_FIELDS)


class SegmentWriter:
    """Fills the attached database `draft`. All text that it is given must be redacted already."""

    def __init__(self, draft: Draft, segment: Segment, rules: str) -> None:
        self.segment = evolve(segment, rules=rules, derivation=DERIVATION, text_bytes=0)
        # No other segment shares these ids. A span's is a multiple of 4096 and its records follow it, so
        # the search tables need not store both.
        self._next_id = segment.number << 36
        self._spans: list[dict[str, Any]] = []
        self._sources: list[SourceState] = []
        self._chunk: list[tuple[int, pa.RecordBatch]] = []
        self._chunk_bytes = self._records = 0
        self._draft, self._postings, self._sieve = draft, Postings(draft), Sieve(draft)
        # Within one transaction, DuckDB compresses each row group into the file as soon as it is full.
        draft.connection.begin()
        draft.run("create")

    def add(self, span: Span) -> None:
        size = span.records.nbytes
        large = size > CHUNK_BYTES or span.records.num_rows >= _SPAN_IDS
        if large and (half := span.records.num_rows // 2):
            self.add(evolve(span, records=span.records.slice(0, half)))
            rest = span.records.slice(half)
            self.add(evolve(span, start=rest["position"][0].as_py(), records=rest))
            return
        row = {"span": self._next_id, "harness": span.harness, "source": span.source, "start": span.start}
        self._spans.append(row | {"clues": sorted(span.clues)} | asdict(span.session))
        self._chunk.append((self._next_id, span.records))
        self._next_id += _SPAN_IDS
        self._records += span.records.num_rows
        self._chunk_bytes += size
        if self._chunk_bytes >= CHUNK_BYTES:
            self._write_chunk()

    def add_source(self, state: SourceState) -> None:
        self._sources.append(state)

    def finish(self) -> None:
        if not (large := self._records > _FEW_RECORDS):
            self._draft.connection.execute("PRAGMA disable_optimizer")  # It would take longer than it saves.
        self._write_chunk()
        if large:
            pa.default_memory_pool().release_unused()  # DuckDB's sorts cannot use what the chunks have freed.
        self._sieve.flush()
        # A title is found like a record, under its span's own id.
        titles = [{"rid": s["span"], "role": "title", "text": s["title"]} for s in self._spans if s["title"]]
        if titles:
            self._postings.add(pa.RecordBatch.from_pylist(titles))
        spans = pa.RecordBatch.from_pylist(self._spans, _SPANS)
        sources = pa.RecordBatch.from_pylist([asdict(state) for state in self._sources], _SOURCES)
        self._draft.fill("finish", {"new_spans": spans, "new_sources": sources})
        self._draft.connection.commit()
        self._draft.run("summaries")
        if large:
            self._draft.run("key")
        for table in ("errors", "touches"):
            if table in self._draft.filled:
                self._draft.run(f"sort_{table}")
        self._postings.index()

    def _write_chunk(self) -> None:
        chunk, self._chunk = self._chunk, []
        records = joined([batch for _, batch in chunk])
        if records.num_rows:
            owners = [span for span, batch in chunk for _ in range(batch.num_rows)]
            ids = [span + 1 + row for span, batch in chunk for row in range(batch.num_rows)]
            records = records.append_column("rid", pa.array(ids, pa.int64()))
            records = records.append_column("span", pa.array(owners, pa.int64()))
            self._draft.fill("chunk", {"new_records": self._postings.add(records)})
            self._sieve.add(records)
            add_work(self._draft, records)
        self.segment = evolve(self.segment, text_bytes=self.segment.text_bytes + self._chunk_bytes)
        self._chunk_bytes = 0


@contextmanager
def _filling(database: Database, segment: Segment, rules: str) -> Iterator[SegmentWriter]:
    database.load_fts()
    with closing(Draft(database)) as draft:
        writer = SegmentWriter(draft, segment, rules)
        yield writer
        writer.finish()


@contextmanager
def write_segment(
    database: Database, folder: Path | None, segment: Segment, rules: str, *, small: bool
) -> Iterator[SegmentWriter]:
    """Write a segment that appears in `folder` whole or not at all. Without a folder it stays in memory."""
    execute = database.connection.execute
    execute("DETACH DATABASE IF EXISTS draft")
    if folder is None:
        execute("ATTACH ':memory:' AS draft")
        with _filling(database, segment, rules) as writer:
            yield writer
        return
    draft = folder / f"{segment.name}.draft"
    options = ", ".join(
        [
            "STORAGE_VERSION 'v1.5.0'",  # For zstd.
            # Small blocks keep the segment of one new turn small, but DuckDB packs no integers in them.
            f"BLOCK_SIZE {16384 if small else 65536}",
            "ROW_GROUP_SIZE 8192",  # A lookup in a sorted table then skips nearly all of it.
            "RECOVERY_MODE no_wal_writes",  # A draft is all or nothing anyway.
        ]
    )
    try:
        execute(f"ATTACH {quoted(draft)} AS draft (TYPE duckdb, {options})")
        draft.chmod(0o600)
        with _filling(database, segment, rules) as writer:
            yield writer
        execute("CHECKPOINT draft; DETACH draft")
        draft.rename(folder / segment.name)
    except BaseException:
        with suppress(duckdb.Error):
            execute("DETACH DATABASE IF EXISTS draft")
        draft.unlink(missing_ok=True)
        raise

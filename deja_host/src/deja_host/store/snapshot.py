"""The store as one set of tables: the live segments, attached read-only and united by views."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
from deja_hookspecs import record_schema, stamp

from deja_host.places import MANIFEST
from deja_host.projects import Projects
from deja_host.redact import Redactor

from .catalog import Catalog, Reading
from .damage import cause, fault
from .database import Database, Row
from .literals import quoted
from .manifest import Manifest, Segment, load_manifest
from .model import DERIVATION, DERIVED_TABLES

if TYPE_CHECKING:
    import pyarrow as pa

# What each view takes from a segment. The first three need only format 1.
_STORED_VIEWS = {
    "stored_spans": "SELECT *, {place} AS place FROM {segment}.spans",
    "stored_sources": "SELECT *, {place} AS place FROM {segment}.sources",
    "stored_records": "SELECT *, coalesce(passage, bulk) AS text FROM (SELECT rid, span, position, role, "
    "passage, bulk, time, call_id, tool, exit_code, failed, path, new_text FROM {segment}.records)",
}
_DERIVED_VIEWS = {
    "records": "SELECT *, coalesce(passage, bulk) AS text FROM {segment}.records",
    **{table: f"FROM {{segment}}.{table}" for table in DERIVED_TABLES},
}
_EMPTY = Segment("00000000-00000000-empty", derivation=DERIVATION)


class Store:
    """One moment of the store, which `sync` moves on. It never waits for a writer."""

    def __init__(self, folder: Path, redactor: Redactor, database: Database | None = None) -> None:
        self.folder, self.redactor = folder, redactor
        self.database = database or Database()
        self.manifest = Manifest()
        #: Segments in memory that come after the manifest's, for a caller that cannot write.
        self.unsaved: list[Segment] = []
        #: Grows whenever the tables change.
        self.generation = 0
        #: For `indexing`: what the sources were when the store was last found up to date.
        self.in_step_with: object = None
        #: The manifest's segments that are left out until a writer sets them aside: "damaged" or "missing".
        self.damaged: dict[str, str] = {}
        self._stamp: str | None = None
        self._attached: set[str] = set()
        self._shown: list[Segment] | None = None
        self._catalog: Catalog | None = None
        self._cache: dict[str, list[Row]] = {}

    @property
    def outdated(self) -> bool:
        """Whether a segment must be rewritten before the store can be searched."""
        return any(segment.derivation != DERIVATION for segment in self.manifest.segments)

    @property
    def under_older_rules(self) -> bool:
        return any(segment.rules != self.redactor.version for segment in self.manifest.segments)

    def sync(self) -> None:
        """Move to the latest manifest."""
        while (seen := stamp(self.folder / MANIFEST)) != self._stamp or not seen:
            manifest = load_manifest(self.folder)
            if manifest.segments != self.manifest.segments:
                self.unsaved = []
                self.damaged = {}
            self.manifest = manifest
            self._check_touched()
            self._show_sound()
            # A writer may have replaced a segment since the manifest was read.
            if not self.damaged or stamp(self.folder / MANIFEST) == seen:
                self._stamp = seen
                return

    def check(self, segments: Iterable[Segment] | None = None) -> bool:
        """Read these segments through, or all of them, and leave out the damaged. Return whether any is."""
        names = [segment.name for segment in (self.manifest.segments if segments is None else segments)]
        found = {
            name: why for name in names if name not in self.damaged and (why := fault(self.folder / name))
        }
        if found:
            self.damaged |= found
            self.reopen()
        return bool(found)

    def reopen(self) -> None:
        """Go on with a new DuckDB instance, since a failed read or write can disable one for good."""
        self.database.close()
        self.database, self.unsaved = Database(), []
        self._attached, self._shown, self._stamp = set(), None, None

    def keep_in_memory(self, segments: Sequence[Segment]) -> None:
        """Show these after the manifest's segments. One that is new here is the attached `draft`."""
        for segment in segments:
            if segment.name not in self._attached:
                self._adopt_draft(segment)
        self.unsaved = list(segments)
        self._show_sound()

    def catalog(self) -> Projects:
        """Make the tables `sessions` and `session_spans` current. Return the sessions' projects."""
        assert self._catalog, "the store has not been synced"
        return self._catalog.projects()

    @property
    def readings(self) -> Mapping[str, Mapping[str, Reading]]:
        """How each stored source was last read, by its harness and its key."""
        assert self._catalog, "the store has not been synced"
        return self._catalog.readings

    def cached(self, name: str) -> list[Row]:
        """The rows of a query without parameters, run once for each generation.

        They are not redacted again, so the query must give no text of a session."""
        if name not in self._cache:
            result = self.database.run(name)
            columns = [column[0] for column in result.description]
            self._cache[name] = [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
        return self._cache[name]

    def records(self, name: str, /, **values: object) -> pa.Table:
        """The result of a query that gives the columns of `record_schema`."""
        return self.database.run(name, **values).to_arrow_table().cast(record_schema())

    def _check_touched(self) -> None:
        """A segment is older than the manifest that names it, unless something has written to it since."""
        with suppress(OSError):
            written = (self.folder / MANIFEST).stat().st_mtime_ns
            new = (segment for segment in self.manifest.segments if segment.name not in self._attached)
            touched = [s for s in new if (self.folder / s.name).stat().st_mtime_ns > written]
            if touched and not self.check(touched) and not self.damaged:
                os.utime(self.folder / MANIFEST)  # They were only copied, and need not be checked again.

    def _show_sound(self) -> None:
        while True:
            sound = [segment for segment in self.manifest.segments if segment.name not in self.damaged]
            known = len(self.damaged)
            try:
                return self._show([*sound, *self.unsaved] or [_EMPTY])
            except duckdb.Error:
                if len(self.damaged) == known and not self.check():
                    raise

    def _show(self, segments: list[Segment]) -> None:
        if segments == self._shown:
            return
        execute = self.database.connection.execute
        self.database.plans.drop()
        before, self._shown, self._cache = self._shown, None, {}
        self.generation += 1
        for name in self._attached - {segment.name for segment in segments}:
            execute(f'DETACH "{name}"')
            self._attached.remove(name)
        for segment in segments:
            if segment.name not in self._attached:
                self._attach(segment)
        for view, part in (_STORED_VIEWS if self.outdated else _STORED_VIEWS | _DERIVED_VIEWS).items():
            parts = (part.format(segment=f'"{segment.name}"', place=segment.place) for segment in segments)
            execute(f"CREATE OR REPLACE VIEW {view} AS {' UNION ALL '.join(parts)}")
        changed = set(before or ()) ^ set(segments)
        if self._catalog and before and _text_bytes(changed) <= _text_bytes(segments) // 2:
            self._catalog.follow({segment.place for segment in changed})
        else:
            self._catalog = Catalog(self.database)
        self.database.screen = self.redactor.text if self.under_older_rules else None
        self._shown = segments

    def _attach(self, segment: Segment) -> None:
        if segment is _EMPTY:
            self.database.connection.execute("ATTACH ':memory:' AS draft")
            self.database.run("store/segment_create")
            self.database.run("store/empty")
            self._adopt_draft(segment)
            return
        path = self.folder / segment.name
        try:
            self.database.connection.execute(
                f'ATTACH {quoted(path)} AS "{segment.name}" (TYPE duckdb, READ_ONLY)'
            )
        except duckdb.Error as error:
            self.damaged[segment.name] = cause(path, error)
            raise
        self._attached.add(segment.name)

    def _adopt_draft(self, segment: Segment) -> None:
        self.database.connection.execute(f'ALTER DATABASE draft SET ALIAS TO "{segment.name}"')
        self._attached.add(segment.name)


def _text_bytes(segments: Iterable[Segment]) -> int:
    return sum(segment.text_bytes for segment in segments)

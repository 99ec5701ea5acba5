"""The tables that say which records are live and which sessions they make.

Every row depends only on the spans with one id, or on the rows of one source. So an update works out again
just what it touched, with the same queries that make the tables at first.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

from deja_host.projects import Evidence, Project, Projects

from .database import Database

# The rows of each table that are out of date.
_STALE = {
    "sources": "source IN (SELECT source FROM changed_sources)",
    **dict.fromkeys(("live_spans", "spans", "session_spans"), "id IN (FROM changed_ids)"),
    **dict.fromkeys(("stored_sessions", "sessions"), "native_id IN (FROM changed_ids)"),
}


class Reading(NamedTuple):
    """What decides whether a source must be read again; see `SourceState`."""

    stamp: str
    reader: str
    failed_at: int | None


class Catalog:
    """If `follow` fails, the catalog is of no further use."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._tables: set[str] = set()
        self._readings: dict[str, dict[str, Reading]] | None = None
        self._projects: Projects | None = None
        self._placed: dict[Evidence, Project] = {}
        database.run("store/changed_all")
        self._fill("live_spans")
        self._fill("sources")

    def follow(self, places: Collection[int]) -> None:
        """The segments in these places have come, gone or been replaced."""
        readings = self.readings
        if self._projects:
            self._database.connection.execute("DELETE FROM changed_ids")
        self._projects = None
        self._database.run("store/changed_places", places=list(places))
        self._fill("live_spans")
        self._fill("sources")
        self._read_states(readings)

    @property
    def readings(self) -> dict[str, dict[str, Reading]]:
        """By harness and source."""
        if self._readings is None:
            self._readings = self._read_states({})
        return self._readings

    def projects(self) -> Projects:
        """Make the tables of sessions current."""
        if self._projects is None:
            self._fill("spans")
            self._fill("stored_sessions")
            self._projects = self._name_sessions()
            self._fill("session_spans")
        return self._projects

    def _name_sessions(self) -> Projects:
        database = self._database
        groups = database.run("store/evidence").fetchall()
        evidence = [Evidence(cwd, frozenset(clues)) for cwd, clues, _ in groups]
        projects = Projects(evidence)
        before, self._placed = self._placed, {item: projects.of(item) for item in evidence}
        # New evidence can join two projects, or make two names alike.
        if any(before.get(item, project) != project for item, project in self._placed.items()):
            database.run("store/changed_all")
            self._tables -= {"sessions", "session_spans"}
            return self._name_sessions()
        found = [(row[2], self._placed[item]) for row, item in zip(groups, evidence, strict=True) if row[2]]
        copies = database.rows("store/copies") if database.rows("store/any_twins")[0]["found"] else []
        self._fill(
            "sessions",
            members=[members for members, _ in found],
            ids=[project.id for _, project in found],
            names=[project.name for _, project in found],
            roots=[project.root for _, project in found],
            copies=[row["session"] for row in copies],
        )
        return projects

    def _fill(self, table: str, **values: Any) -> None:
        if table in self._tables:
            into = f"DELETE FROM {table} WHERE {_STALE[table]}; INSERT INTO {table}"
        else:
            into = f"CREATE OR REPLACE TABLE {table} AS"
        self._database.run(f"store/{table}", into, **values)
        if table == "sessions" and table not in self._tables:
            self._database.run("store/sessions_key")
        self._tables.add(table)

    def _read_states(self, readings: dict[str, dict[str, Reading]]) -> dict[str, dict[str, Reading]]:
        rows = self._database.run("store/source_states").fetchall()
        for known in readings.values():
            for row in rows:
                known.pop(row[1], None)
        for harness, source, *reading in rows:
            if harness:
                readings.setdefault(harness, {})[source] = Reading(*reading)
        return readings

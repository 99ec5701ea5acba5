"""Turning a caller's settings and a request's filters into the `visible_*` views."""

from typing import Any

from deja_hookspecs import stamp

from deja_host.notes.file import notes_file, read_notes
from deja_host.settings import Settings
from deja_host.store.snapshot import Store

from .admission import FORGOTTEN, Admission, read_admission
from .filters import Filters
from .policy import Activation, read_policy
from .pulls import PULLS, read_pulls
from .refused import Stored, refused


class Gate:
    """It belongs to one store, and does its work again only when something has changed."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._annotated: object = None
        self._any_annotation = False
        self._applied: object = None
        self._omitting: object = None
        self._refused: tuple[object, dict[Stored, str]] = None, {}

    def apply(
        self, settings: Settings, filters: Filters, activation: Activation, *, inverted: bool = False
    ) -> None:
        """Fill `visible_sessions`, `visible_spans` and `visible_records` for this request.

        `inverted` fills them with just what is withheld, so that it can be counted."""
        admission = read_admission(settings)
        rules = self.refused(admission).items()
        forgotten = {item.session for item, rule in rules if rule.startswith(FORGOTTEN)}
        withheld = self.withheld(settings, activation, admission)
        listed = sorted(filter(None, withheld - forgotten if inverted else withheld | forgotten))
        values = self._values(settings, filters, listed, inverted=inverted)
        self.store.catalog()
        self._annotate(settings, admission)
        database, omitted = self.store.database, list(settings.extent.omitted)
        if (database, omitted) != self._omitting:
            database.run("gate/omit", omitted=omitted)
            self._omitting = database, omitted
        database.define("gate/views")
        if (state := (self.store.generation, values)) != self._applied:
            self._applied = None
            database.run("gate/visible", **values)
            self._applied = state

    def refused(self, admission: Admission) -> dict[Stored, str]:
        """The stored sessions that are forgotten or excluded, each with its rule."""
        if (state := (self.store.generation, admission)) != self._refused[0]:
            self._refused = state, refused(self.store, admission)
        return self._refused[1]

    def withheld(self, settings: Settings, activation: Activation, admission: Admission) -> set[int | None]:
        """The sessions that the policy or an exclude pattern keeps from this activation."""
        policy, sessions = read_policy(settings, activation), set()
        if policy.restricts:
            self.store.catalog()
            for row in self.store.cached("gate/origins"):
                if not policy.allows(row["origin"]):
                    sessions.update(row["members"])
        if activation not in ("search", "upkeep"):
            sessions.update(item.session for item in self.refused(admission))
        return sessions

    def _values(
        self, settings: Settings, filters: Filters, listed: list[int], *, inverted: bool
    ) -> dict[str, Any]:
        folder, name = filters.folder, filters.project
        if name and (typed := settings.project_folder(name)):
            folder, name = typed, None
        narrowing = {
            "harness": filters.harness,
            "origin": filters.origin and filters.origin.lower(),
            "project": name and name.lower(),
            "since": filters.since,
            "until": filters.until,
            "session": filters.session,
        }
        return narrowing | {
            "listed": listed,
            "inverted": inverted,
            "narrowed": bool(listed) or inverted or any(value is not None for value in narrowing.values()),
            "project_id": folder and self.store.catalog().at(folder).id,
            "apart_from": filters.apart_from,
            "subagents": int(settings.extent.subagents),
        }

    def _annotate(self, settings: Settings, admission: Admission) -> None:
        """Load what travels with a session on every surface: the user's judgement, and its reuse."""
        notes = notes_file(settings.variables)
        state = self.store.generation, notes, stamp(notes, self.store.folder / PULLS), admission.tombstones
        if state == self._annotated:
            return
        latest = {
            note.session: note
            for note in read_notes(notes)
            if note.session and not admission.forgetting(note.name)
        }
        pulls = read_pulls(self.store.folder)
        self._any_annotation |= bool(latest or pulls)
        if self._any_annotation:
            self.store.database.run(
                "gate/annotations",
                judged=list(latest),
                states=[note.state for note in latest.values()],
                reasons=[self.store.redactor.text(note.text) for note in latest.values()],
                times=[note.time for note in latest.values()],
                pulled=list(pulls),
                pulls=list(pulls.values()),
            )
        self._annotated = state

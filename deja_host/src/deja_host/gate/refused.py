"""Which stored sessions would not be admitted now."""

from functools import cache
from typing import NamedTuple

from deja_hookspecs import Session

from deja_host.projects import Evidence
from deja_host.store.snapshot import Store

from .admission import EXCLUDED, FORGOTTEN, Admission, elder, origin_ids, split_reader
from .tombstones import tombstone

#: A harness, a source and an id.
SessionKey = tuple[str, str, str]


class Stored(NamedTuple):
    """What one source gave of one session. Hidden copies and bare facts count too."""

    #: Its key in the catalog; None for facts about a session that lies elsewhere.
    session: int | None
    harness: str
    source: str
    id: str
    parent: str | None
    relation: str | None
    cwd: str | None
    clues: tuple[str, ...]
    origin_ids: tuple[str, ...]

    @property
    def key(self) -> SessionKey:
        return self.harness, self.source, self.id

    @property
    def name(self) -> str:
        return f"{self.harness}:{self.id}"

    @property
    def elder(self) -> str | None:
        return elder(self.harness, Session(self.id, parent=self.parent, relation=self.relation))  # type: ignore[arg-type]


def stored_sessions(store: Store) -> list[Stored]:
    store.catalog()
    rows = store.database.run("gate/stored").fetchall()
    return [Stored._make((*row, tuple(clues), tuple(origin_ids(ids)))) for *row, clues, ids in rows]


def left_out(store: Store, admission: Admission) -> dict[SessionKey, str]:
    """The sessions that were kept out or taken out by a rule that still holds."""
    return {
        (harness, source, session): rule
        for harness, readings in store.readings.items()
        for source, reading in readings.items()
        for session, rule in split_reader(reading.reader)[1].items()
        if admission.upholds(rule)
    }


def refused(store: Store, admission: Admission) -> dict[Stored, str]:
    """Each with its rule. Being forgotten comes before being excluded."""
    if not admission:
        return {}
    projects, sessions, absent = store.catalog(), stored_sessions(store), left_out(store, admission)

    @cache
    def excluding(cwd: str, clues: tuple[str, ...]) -> str | None:
        return admission.excluding(projects.of(Evidence(cwd, frozenset(clues))), cwd)

    found: dict[Stored, str] = {}
    if admission.patterns:
        rules = {i: excluding(i.cwd or "", i.clues) for i in sessions if i.session is not None}
        found |= _with_dependants(EXCLUDED, sessions, rules, absent)
    if admission.tombstones:
        rules = {i: admission.forgetting(i.name, i.elder, *i.origin_ids) for i in sessions}
        found |= _with_dependants(FORGOTTEN, sessions, rules, absent)
    return found


def _with_dependants(
    kind: str, sessions: list[Stored], direct: dict[Stored, str | None], absent: dict[SessionKey, str]
) -> dict[Stored, str]:
    """Add subagent runs at any depth, judgements, and what other sources hold of the same sessions."""
    absent = {key: rule for key, rule in absent.items() if rule.startswith(kind)}
    found = {item: rule for item in sessions if (rule := direct.get(item) or absent.get(item.key))}
    keyed = absent | {item.key: rule for item, rule in found.items()}
    rules = {tombstone(f"{harness}:{session}"): rule for (harness, _, session), rule in keyed.items()}
    # What has a folder of its own is judged by that, even if it shares an id.
    ties = {
        item: tombstone(tie)
        for item in (sessions if rules else ())
        if item not in found and (tie := item.elder or (None if item.cwd else item.name))
    }
    while joined := [item for item, tie in ties.items() if tie in rules]:
        for item in joined:
            found[item] = rules[tombstone(item.name)] = rules[ties.pop(item)]
    return found

"""deja from Python: search, and SQL with Arrow results. This module is the only public one.

>>> from deja_host.api import History
>>> with History() as history:
...     hits = history.search("connection pool")
...     table = history.sql("SELECT project, count(*) FROM sessions GROUP BY ALL")
"""

import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Self

from attrs import frozen
from deja_hookspecs import Role

from . import places
from .errors import DejaError
from .gate import Filters
from .operations.memory import Memory
from .operations.search import DEFAULT_LIMIT, Request, find
from .rank.hits import Tier
from .render.excerpts import excerpts
from .settings import Settings
from .text.dates import parse_bound

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["DejaError", "History", "Hit"]


@frozen(kw_only=True)
class Hit:
    """A session that matches. `harness` and `id` are its key in the table `sessions`."""

    harness: str
    id: str
    project: str
    title: str
    updated: datetime | None
    #: How it matched, as in `deja search --json`.
    tier: str
    score: float
    snippets: tuple[str, ...]
    #: The user's judgement of the session, such as "rejected".
    lifecycle: str | None


class History:
    """What the `deja` command would see. Each call first indexes what is new. Threads take turns."""

    def __init__(self, variables: Mapping[str, str] | None = None) -> None:
        """`variables` override those of the environment, such as HOME or DEJA_INDEX_DIR."""
        self._settings = Settings({**places.process_variables(), **(variables or {})})
        self._gate = Memory(self._settings).gate
        self._lock, self._closed = threading.Lock(), False

    def search(
        self,
        query: str,
        *,
        harness: str | None = None,
        project: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        role: str | None = None,
        regex: bool = False,
        limit: int = DEFAULT_LIMIT,
    ) -> list[Hit]:
        """The matching sessions, the best first. Those that are merely near are left out."""
        if role is not None and role not in tuple(Role):
            raise DejaError(f"unknown role {role!r}; there are {', '.join(Role)}")
        if limit < 1:
            raise DejaError(f"limit is {limit}; it must be at least 1")
        filters = Filters(
            harness=harness and harness.strip().lower(),
            project=project,
            since=self._bound(since, end=False),
            until=self._bound(until, end=True),
        )
        request = Request(text=query, filters=filters, role=role, regex=regex, limit=limit)
        ranking = self._ask(lambda memory: find(memory, request))
        return [
            Hit(
                harness=hit.session.harness,
                id=hit.session.id,
                project=hit.session.project,
                title=hit.session.title,
                updated=datetime.fromtimestamp(time / 1000, UTC) if (time := hit.session.updated) else None,
                tier=hit.tier.value,
                score=hit.score,
                snippets=tuple(excerpts(hit, ranking.pattern)),
                lifecycle=hit.session.lifecycle,
            )
            for hit in ranking.hits
            if hit.tier is not Tier.RELEVANCE
        ]

    def sql(self, query: str, parameters: Mapping[str, object] | None = None) -> pa.Table:
        """One SELECT over `sessions` and `records`. `parameters` fill its `$name` placeholders."""
        from .tables import select

        def read(memory: Memory) -> pa.Table:
            with select(memory.view(), query, parameters) as result:
                return result.read_all()

        return self._ask(read)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._gate.store.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask[T](self, operation: Callable[[Memory], T]) -> T:
        with self._lock:
            if self._closed:
                raise DejaError("this History is closed")
            memory = Memory(self._settings, self._gate)
            return memory.attempt(lambda: operation(memory))

    def _bound(self, when: datetime | str | None, *, end: bool) -> int | None:
        if isinstance(when, datetime):
            return round(when.timestamp() * 1000)
        return None if when is None else parse_bound(when, self._settings.now, end=end)

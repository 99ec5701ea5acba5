"""One caller's way into the store."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import NamedTuple

from deja_host.discover.plugins import Plugins, installed_plugins
from deja_host.discover.sources import Lister
from deja_host.errors import DejaError
from deja_host.gate import Activation, Admission, Filters, Gate, read_admission
from deja_host.gate.policy import read_policy
from deja_host.indexing.refresh import Effort, Refreshed, refresh
from deja_host.indexing.writer import Damaged, Progress, Writer, no_progress, writing
from deja_host.settings import Settings
from deja_host.store.damage import READ_ERRORS, set_aside_folder
from deja_host.store.database import Database
from deja_host.store.snapshot import Store

EVERYTHING = Filters()


class Withheld(NamedTuple):
    sessions: int = 0
    records: int = 0


class Memory:
    """Made for one request. A long-lived process passes the gate of a store that it keeps open."""

    def __init__(
        self,
        settings: Settings,
        gate: Gate | None = None,
        progress: Progress = no_progress,
        lister: Lister | None = None,
    ) -> None:
        self.settings, self.progress = settings, progress
        self._gate, self._lister = gate, lister or Lister()
        #: What bringing the store up to date found; None before that.
        self.refreshed: Refreshed | None = None
        #: Whom the request serves. Set it before the first `view`.
        self.activation: Activation = "search"

    @property
    def policy_name(self) -> str:
        """What this activation may draw on, such as "local-only"."""
        try:
            return read_policy(self.settings, self.activation).name
        except DejaError:
            return "broken"

    @property
    def admission(self) -> Admission:
        return read_admission(self.settings)

    @property
    def plugins(self) -> Plugins:
        return installed_plugins()

    @cached_property
    def gate(self) -> Gate:
        return self._gate or Gate(Store(self.settings.store_folder, self.plugins.redactor))

    @property
    def store(self) -> Store:
        return self.gate.store

    def refresh(self, effort: Effort = Effort.QUICK) -> Refreshed:
        self.refreshed = refresh(self.store, self.plugins, self.settings, effort, self._lister, self.progress)
        return self.refreshed

    def writing(self) -> AbstractContextManager[Writer]:
        """Wait for the writer's lock."""
        return writing(self.store, progress=self.progress)

    def attempt[T](self, work: Callable[[], T]) -> T:
        """Do a whole request. If it comes upon a damaged segment, do it again without that one."""
        try:
            return work()
        except Exception as error:
            if not self.recovers_from(error):
                raise
        return work()

    def recovers_from(self, error: Exception) -> bool:
        """Whether a damaged segment caused the error. If so, the next `view` sets that segment aside."""
        damage = isinstance(error, Damaged) or (isinstance(error, READ_ERRORS) and bool(self.store.check()))
        if damage:
            self.refreshed = None
        return damage

    def view(self, filters: Filters = EVERYTHING) -> Database:
        """The up-to-date store, whose `visible_*` views hold what this caller may see under `filters`.

        A broken policy raises an error that says why."""
        if self.refreshed is None:
            self.refresh()
        if self.store.outdated:
            raise DejaError("the index is being built anew after an upgrade; `deja index` waits for that")
        if filters.harness and filters.harness not in self.plugins.all:
            stored = {row["harness"] for row in self.store.cached("operations/harnesses")}
            if filters.harness not in stored:
                known = ", ".join(
                    sorted(stored | {plugin.name for plugin in self.plugins.having("discover")})
                )
                raise DejaError(f"unknown harness {filters.harness!r}; there are {known}")
        self.gate.apply(self.settings, filters, self.activation)
        return self.store.database

    def withheld(self, filters: Filters = EVERYTHING) -> Withheld:
        """What passes `filters`, and is kept from this activation by the policy or an exclude pattern."""
        return self.among_withheld(filters, lambda db: Withheld(**db.rows("gate/size")[0])) or Withheld()

    def among_withheld[T](self, filters: Filters, count: Callable[[Database], T]) -> T | None:
        """Count something while the `visible_*` views hold only what is withheld. None if nothing is."""
        database = self.view(filters)
        if not self.gate.withheld(self.settings, self.activation, self.admission):
            return None
        try:
            self.gate.apply(self.settings, filters, self.activation, inverted=True)
            return count(database)
        finally:
            self.view(filters)

    @property
    def harm(self) -> list[str]:
        """What this request found wrong with the store."""
        if self.store.damaged:
            return ["a segment of the store is damaged or missing; `deja index` saves what it can"]
        if self.refreshed and self.refreshed.mended:
            folder = set_aside_folder(self.store.folder)
            return [f"a damaged or missing segment was set aside in {folder}; what it alone held may be lost"]
        return []

    @property
    def unsearched(self) -> list[str]:
        """Why an empty answer may prove nothing."""
        reasons = [f"the {p.name} plugin failed ({p.error})" for p in self.plugins.all.values() if p.error]
        if self.refreshed:
            reasons += [
                f"cannot list the {s.plugin.name} history ({s.error})"
                for s in self.refreshed.surveys
                if s.error
            ]
            reasons += filter(None, [self.refreshed.behind])
        reasons += self.harm
        for row in self.store.cached("operations/failed_sources"):
            reasons.append(
                f"{row['count']} of the {row['harness']} sources could not be read; see `deja sources`"
            )
        return reasons

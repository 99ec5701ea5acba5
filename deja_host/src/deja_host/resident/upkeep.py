"""What the resident does between requests: read new turns, have segments merged, and give memory back."""

import contextlib
import os
import subprocess
import sys
import time
from importlib import import_module

import duckdb

from deja_host.errors import DejaError
from deja_host.gate import Gate
from deja_host.hooks.dialects import dialect_for
from deja_host.indexing.refresh import Effort, needs_upkeep
from deja_host.operations.memory import Memory
from deja_host.operations.search import Request, find
from deja_host.places import MANIFEST
from deja_host.settings import Settings
from deja_host.work.queries import define_macros

from .listings import Listings

# Even one new turn makes a segment of 140 KB. So while an agent writes without pause, its turns are
# stored in batches: a few updates at once, and then one in so many seconds. A search stores the rest itself.
_BURST, _SECONDS_PER_UPDATE = 10, 120
# Whatever the signs of change, every source is checked this often.
_CHECK_SECONDS = 60
_QUIET_SECONDS = 20


class Upkeep:
    def __init__(self, gate: Gate, listings: Listings, settings: Settings) -> None:
        self.gate, self.listings = gate, listings
        #: Those of the latest caller.
        self.settings = settings
        self.asked_at = time.monotonic()
        self._due, self._checked_at = True, 0.0
        self._restamped_at = self.asked_at
        self._allowance = float(_BURST)
        self._indexer: subprocess.Popen[bytes] | None = None
        self._indexer_at = -float(_CHECK_SECONDS)
        self._warm_generation = -1
        self._trimmed_at = 0.0

    def tick(self) -> None:
        """A caller who meets the same error will be shown it."""
        store = self.gate.store
        if store.manifest.segments and not (store.folder / MANIFEST).exists():
            return  # The user may be deleting the store, and an update would make it anew.
        with contextlib.suppress(DejaError):
            self._update()
            self._warm()
        if self._trimmed_at < self.asked_at < time.monotonic() - _QUIET_SECONDS:
            self._trim()

    def end(self) -> None:
        if self._indexer:
            self._indexer.kill()
            self._indexer.wait()

    def _memory(self) -> Memory:
        return Memory(self.settings, self.gate, lister=self.listings)

    def _update(self) -> None:
        now, store = time.monotonic(), self.gate.store
        if self._indexer and self._indexer.poll() is None:
            return
        self._indexer = None
        allowance = min(_BURST, self._allowance + (now - self._checked_at) / _SECONDS_PER_UPDATE)
        if now - self._restamped_at > _CHECK_SECONDS:
            self._due, self._restamped_at = True, now
            self.listings.restamp()
        self._due |= self.listings.stirring()
        if not self._due or allowance < 1:
            return
        self._due, self._checked_at = False, now
        refreshed = self._memory().refresh(Effort.SMALL)
        self._allowance = allowance - bool(refreshed.sources_read)
        self.listings.stirring()
        if (refreshed.behind or needs_upkeep(store)) and now - self._indexer_at >= _CHECK_SECONDS:
            # In a process of its own, so that requests go on and its memory is given back.
            self._indexer_at = now
            self._indexer = subprocess.Popen(
                [sys.executable, "-P", "-m", "deja_host", "index", "--quiet"],
                env={**self.settings.variables, "DEJA_INDEX_DIR": str(store.folder), "DEJA_RESIDENT": "0"},
                stdin=subprocess.DEVNULL,
            )
            os.setpriority(os.PRIO_PROCESS, self._indexer.pid, 10)

    def _warm(self) -> None:
        """Do now what the first request after a change would have to."""
        memory = self._memory()
        memory.refresh(Effort.NONE)
        if self._warm_generation != self.gate.store.generation:
            first, self._warm_generation = self._warm_generation < 0, self.gate.store.generation
            memory.view().plans.renew()
            if first:
                self._rehearse(memory)

    def _rehearse(self, memory: Memory) -> None:
        """Load and define what a search and a hook need. A later definition would drop the kept plans."""
        self._due = True  # A large place is watched from its second listing on, which takes a while.
        define_macros(memory.view())
        find(memory, Request(text="warm up"))
        dialect_for(self.settings, None, {}, plain=False)
        for module in ("deja_host.cli.search", "deja_host.cli.hooks", "deja_host.hooks.delivery", "filelock"):
            import_module(module)

    def _trim(self) -> None:
        """DuckDB keeps every block that it has read, until a lower limit makes it let go."""
        self._trimmed_at = time.monotonic()
        connection = self.gate.store.database.connection
        ((limit,),) = connection.execute("SELECT current_setting('memory_limit')").fetchall()
        with contextlib.suppress(duckdb.OutOfMemoryException):
            connection.execute("SET memory_limit = '64MB'")
        connection.execute("SET memory_limit = ?", [limit])

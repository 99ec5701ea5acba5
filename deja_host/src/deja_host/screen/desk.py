"""The one thread that owns the `Memory`, since a database serves one thread at a time."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from deja_host.operations.memory import Memory
from deja_host.settings import Settings

# New turns are looked for this often, and not at every key.
_FRESH_SECONDS = 10


class _Closed(BaseException):
    """Abandons a build. The next command goes on from its last whole segment."""


class Desk:
    def __init__(self, settings: Settings) -> None:
        #: How much of a build is done, from 0 to 1; None while there is none.
        self.built: float | None = None
        self._memory = Memory(settings, progress=self._progress)
        self._thread = ThreadPoolExecutor(1, "deja-memory")
        self._refreshed_at: float | None = None
        self._closed = False

    async def ask[T](self, job: Callable[[Memory], T]) -> T:
        """When the asker is cancelled, a job that still waits is not run and a late result is dropped."""
        return await asyncio.wrap_future(self._thread.submit(self._perform, job))

    def close(self) -> None:
        """Wait for the job in hand, and give the database's memory back."""
        if not self._closed:
            self._closed = True
            self._thread.shutdown()
            if self._refreshed_at is not None:
                self._memory.store.database.close()

    def _perform[T](self, job: Callable[[Memory], T]) -> T:
        if self._refreshed_at is None or time.monotonic() - self._refreshed_at > _FRESH_SECONDS:
            self._memory.attempt(self._memory.refresh)
            self._refreshed_at = time.monotonic()
        return self._memory.attempt(lambda: job(self._memory))

    @contextmanager
    def _progress(self, total: int) -> Iterator[Callable[[int], None]]:
        def advance(weight: int) -> None:
            if self._closed and self._refreshed_at is None:
                raise _Closed
            self.built = min(1.0, (self.built or 0) + weight / max(total, 1))

        self.built = 0.0
        try:
            yield advance
        finally:
            self.built = None

"""Remembering the sources of each place, so that finding what has changed costs little."""

import heapq
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from deja_hookspecs import Location, Source

from deja_host.discover.sources import Lister

from .listing import Listing, Mark, marks

# A place with fewer sources is simply listed each time.
_WORTH_REMEMBERING = 16
# Fewer files are polled sooner than a thread would start.
_WORTH_A_THREAD = 200
_RECENT_PATHS = 48


class Listings(Lister):
    def __init__(self) -> None:
        self._large: dict[tuple[str, Path], Listing] = {}
        self._small: dict[tuple[str, Path], Mapping[str, Source]] = {}
        self._recent: dict[str, Mark] | None = None
        self._trusting = False

    @contextmanager
    def checking_meanwhile(self) -> Iterator[Callable[[], bool]]:
        """Take large places as unchanged, while a thread polls them. The given function says if they were.

        A stat for each of thousands of files takes half as long as a search, and mostly finds nothing.
        """
        listings = list(self._large.values())
        if sum(len(listing.polled_files) for listing in listings) < _WORTH_A_THREAD or self._stirred():
            yield lambda: True
            return
        with ThreadPoolExecutor(1) as pool:
            self._trusting = True
            try:
                yield pool.submit(all, map(Listing.polls_unchanged, listings)).result
            finally:
                self._trusting = False

    def sources(self, harness: str, location: Location) -> Mapping[str, Source]:
        """The same object as last time, if nothing has changed."""
        name, list_anew = (harness, location.path), partial(super().sources, harness, location)
        listing = self._large.get(name)
        before = listing.sources if listing else self._small.get(name, {})
        if not listing and len(before) >= _WORTH_REMEMBERING:
            self._large[name] = listing = Listing(location.path, self._small.pop(name))
            self._recent = None
            listing.update(list_anew)
        elif listing and not self._trusting:
            listing.update(list_anew)
        elif not listing and (listed := list_anew()) != before:
            self._small[name] = listed
        found = listing.sources if listing else self._small.get(name, before)
        if found is not before:
            self._recent = None
        return found

    def restamp(self) -> None:
        for listing in self._large.values():
            listing.restamp()

    def stirring(self) -> bool:
        """A cheap sign of an agent at work: a watch has news, or a recent path has changed again."""
        if self._recent is None:
            sources = (source for found in self._small.values() for source in found.values())
            files = [str(path) for source in sources for path in (source.path, *source.sidecars)]
            known = marks({*files, *map(os.path.dirname, files)})
            for listing in self._large.values():
                known |= listing.polled_files | listing.polled_folders
            places = (str(place) for _, place in self._large)
            self._recent = marks([*places, *heapq.nlargest(_RECENT_PATHS, known, key=known.__getitem__)])
            return True  # Marks that are taken only now say nothing of the time since the listing.
        stirred, self._recent = self._stirred(), marks(self._recent)
        return stirred

    def _stirred(self) -> bool:
        watches = (listing.watch for listing in self._large.values() if listing.watch)
        recent = self._recent or {}
        return any(watch.stirred() for watch in watches) or marks(recent) != recent

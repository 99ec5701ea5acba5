"""One large place's sources, kept current without listing it again."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from attrs import evolve
from deja_hookspecs import Source, stamp

from .watch import Watch

# File systems keep time in ticks. A folder that changed within the last one may change again unnoticed.
_TICK_NS = 20_000_000

Mark = tuple[int, int, int]
_MISSING: Mark = (0, 0, 0)


def marks(paths: Iterable[str]) -> dict[str, Mark]:
    found, stat = {}, os.stat
    for path in paths:
        try:
            status = stat(path)
            found[path] = status.st_mtime_ns, status.st_size, status.st_ino
        except OSError:
            found[path] = _MISSING
    return found


class Listing:
    """What no watch covers is polled: links, the place itself, and on some systems everything."""

    def __init__(self, place: Path, sources: Mapping[str, Source]) -> None:
        #: The same object for as long as nothing changes.
        self.sources = sources
        self.polled_folders: dict[str, Mark] = {}
        self.polled_files: dict[str, Mark] = {}
        self.watch: Watch | None = None
        with suppress(OSError):
            self.watch = Watch()
        self._place, self._sound = str(place), False
        #: The files of each source whose stamp is known to be theirs, and the sources of each file.
        self._files: dict[str, tuple[str, ...]] = {}
        self._owners: dict[str, list[str]] = {}

    def polls_unchanged(self) -> bool:
        return self._sound and all(
            marks(known) == known for known in (self.polled_folders, self.polled_files)
        )

    def update(self, list_anew: Callable[[], Mapping[str, Source]]) -> None:
        written = self.watch.written() if self.watch else set()
        if written is None or not self._sound or marks(self.polled_folders) != self.polled_folders:
            self._relist(list_anew)
            return
        before, self.polled_files = self.polled_files, marks(self.polled_files)
        if before != self.polled_files:
            written.update(path for path, mark in self.polled_files.items() if mark != before[path])
        self.restamp(written)

    def restamp(self, files: Iterable[str] | None = None) -> None:
        """The sources of these files, or all: a watch misses a write through a hard link that is new."""
        keys = self._files if files is None else {key for file in files for key in self._owners.get(file, ())}
        stamps = ((self.sources[key], key, stamp(*self._files[key])) for key in keys)
        if changed := {key: evolve(source, stamp=now) for source, key, now in stamps if now != source.stamp}:
            self.sources = {**self.sources, **changed}

    def _relist(self, list_anew: Callable[[], Mapping[str, Source]]) -> None:
        self._sound = False
        watched = self._survey()
        settled = _MISSING < max(self.polled_folders.values()) < (time.time_ns() - _TICK_NS,)
        before, listed = self.sources, list_anew()
        known = {
            key: self._files.get(key) if source == before.get(key) else None for key, source in listed.items()
        }
        files = {key: known[key] or tuple(map(str, (s.path, *s.sidecars))) for key, s in listed.items()}
        self._owners = defaultdict(list)
        for key, paths in files.items():
            for path in paths:
                self._owners[path].append(key)
        self.polled_files = marks(path for path in self._owners if path not in watched)
        # A stamp of the plugin's own making may depend on files that are unknown here. And a polled file may
        # have changed before it was marked.
        doubtful = {key for key in listed if not known[key]}
        doubtful.update(key for path in self.polled_files for key in self._owners[path])
        self._watch_linked(path for key in doubtful for path in files[key] if path in watched)
        wrong = {key for key in doubtful if listed[key].stamp != stamp(*files[key])}
        self._files = {key: paths for key, paths in files.items() if key not in wrong}
        self.sources, self._sound = before if listed == before else listed, settled and not wrong

    def _watch_linked(self, files: Iterable[str]) -> None:
        """A folder's watch misses a write to its file under a name in another folder."""
        for path in files:
            with suppress(OSError):
                if self.watch and (status := os.stat(path)).st_nlink > 1:
                    self.watch.add(path, status.st_dev, share=0.5)  # The rest is for folders.

    def _survey(self) -> set[str]:
        """Watch or mark every folder, before its sources are listed. Return the files that are watched."""
        watched: set[str] = set()
        self.polled_folders = marks([self._place])
        waiting, seen = [self._place], set()
        while waiting:
            folder = waiting.pop()
            with suppress(OSError):
                status = os.stat(folder)
                if (status.st_dev, status.st_ino) in seen:
                    continue
                seen.add((status.st_dev, status.st_ino))
                if not (covered := self.watch is not None and self.watch.add(folder, status.st_dev)):
                    self.polled_folders |= marks([folder])
                for entry in os.scandir(folder):
                    if entry.is_dir():
                        waiting.append(entry.path)
                    if not entry.is_symlink():
                        watched.update([entry.path] * covered)
                    elif not entry.is_file():
                        self.polled_folders |= marks([entry.path])
        return watched

"""What `discover` returns: places, and the files or databases in them."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from attrs import Factory, field, frozen


def stamp(*paths: Path | str) -> str:
    """A text that changes when one of the files does. An empty file counts as a missing one."""
    parts = []
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        if status.st_size:
            parts.append(f"{status.st_size:x}.{status.st_mtime_ns:x}.{status.st_ino:x}")
    return " ".join(parts)


@frozen
class Source:
    """One file or database that is parsed as a whole. It may be sent to another process."""

    #: Given as `path`. Text will do, and is cheaper: most sources are listed and never parsed.
    _path: Path | str = field(eq=os.fspath)
    #: Further files that `parse` reads, such as a title file or a write-ahead log. They need not exist.
    sidecars: tuple[Path, ...] = ()
    #: For the plugin's own use, when it has several kinds of source.
    layout: str = ""
    #: Names the source over time. Give one if the harness moves or renames its files.
    #: Of several sources with one key, the first is read.
    key: str = field(default=Factory(lambda self: str(self._path), takes_self=True))
    #: `parse` runs only when this differs from last time.
    stamp: str = field(default=Factory(lambda self: stamp(self._path, *self.sidecars), takes_self=True))

    @cached_property
    def path(self) -> Path:
        return Path(self._path) if isinstance(self._path, str) else self._path


@frozen
class Location:
    """A folder or file where history may lie. Every file that its sources depend on is at or below it."""

    path: Path
    #: Best a generator: the host does not ask for the sources of a place that it knows to be unchanged.
    sources: Iterable[Source] = ()


def walk(folder: Path, *suffixes: str, depth: int = 8) -> Iterator[Path]:
    """The files with one of `suffixes`, at most `depth` folders below `folder`, in name order.

    Links are followed, but no folder is entered twice. Hidden entries are left out. A folder that is
    missing holds nothing, and so does one below `folder` that cannot be listed.
    """
    return (directory / entry.name for directory, entry in _walk(folder, suffixes, depth))


def walk_entries(folder: Path, *suffixes: str, depth: int = 8) -> Iterator[os.DirEntry[str]]:
    """`walk` for very many files. Making a `Path` of each costs more than listing and stamping it."""
    return (entry for _, entry in _walk(folder, suffixes, depth))


def _walk(folder: Path, suffixes: tuple[str, ...], depth: int) -> Iterator[tuple[Path, os.DirEntry[str]]]:
    seen: set[tuple[int, int]] = set()

    def visit(directory: Path, levels: int) -> Iterator[tuple[Path, os.DirEntry[str]]]:
        status = directory.stat()
        if (status.st_dev, status.st_ino) in seen:
            return
        seen.add((status.st_dev, status.st_ino))
        for entry in sorted(os.scandir(directory), key=attrgetter("name")):
            if entry.name.startswith("."):
                continue
            try:
                if entry.name.endswith(suffixes) and entry.is_file():
                    yield directory, entry
                elif levels and entry.is_dir():
                    yield from visit(directory / entry.name, levels - 1)
            except OSError:
                continue

    if folder.is_dir():
        yield from visit(folder, depth)

"""The vectors on disk: Arrow files that never change, which any number of readers map into memory.

Each file says what made it, so there is no manifest. A vector is keyed by a hash of its text, and so outlives
the rewriting of segments. The sidecar holds no text."""

import secrets
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import orjson
import pyarrow as pa
from attrs import asdict, frozen

from deja_host.errors import DejaError
from deja_host.files import make_folder, replace_file
from deja_host.store.snapshot import Store

from .places import sidecar_folder
from .vectors import SKETCH_WORDS, Source, Space, Vector, narrowed, sketch

# Files below this size are merged once there are so many.
_SMALL_BYTES, _MERGE_AT = 16 << 20, 4
_SUFFIX = ".v1.arrow"


class Busy(DejaError):
    """Another process holds the lock."""


@frozen
class Piece:
    #: The hash of the whole turn, and where in it the piece starts.
    key: int
    start: int
    vector: Vector


@frozen(eq=False)
class Part:
    path: Path
    space: Space
    table: pa.Table


class Sidecar:
    """The vectors as they are at one moment."""

    def __init__(self, store_folder: Path) -> None:
        self.folder = sidecar_folder(store_folder)
        self._read()

    @property
    def space(self) -> Space | None:
        return self.parts[0].space if self.parts else None

    def sketches(self) -> pa.Table:
        """Every piece but for its vector, with its `part` and its `row` there."""
        tables = [
            part.table.drop_columns("vector").append_column(
                "part", pa.repeat(pa.scalar(number, pa.int32()), len(part.table))
            )
            for number, part in enumerate(self.parts)
        ]
        return pa.concat_tables(tables)

    def with_vectors(self, pieces: pa.Table) -> pa.Table:
        """Add their vectors to pieces that are sorted by `part`. Only these are read from disk."""
        numbers = pieces["part"].to_pylist()
        chunks = []
        for number, part in enumerate(self.parts):
            rows = pieces["row"][bisect_left(numbers, number) : bisect_left(numbers, number + 1)]
            chunks += part.table["vector"].take(rows).chunks
        return pieces.append_column("vector", pa.chunked_array(chunks, self.parts[0].table["vector"].type))

    def keys(self) -> pa.Table:
        chunks = [chunk for part in self.parts for chunk in part.table["key"].chunks]
        return pa.table({"key": pa.chunked_array(chunks, pa.uint64())})

    def add(self, space: Space, pieces: Sequence[Piece]) -> None:
        """Once this returns, the pieces outlive a kill."""
        numbers = pa.array(chain.from_iterable(narrowed(piece.vector) for piece in pieces), pa.int8())
        words = zip(*(sketch(piece.vector) for piece in pieces), strict=True)
        columns = {
            "key": pa.array([piece.key for piece in pieces], pa.uint64()),
            "start": pa.array([piece.start for piece in pieces], pa.int32()),
            **{f"signs{n}": pa.array(next(words), pa.uint64()) for n in range(SKETCH_WORDS)},
            "vector": pa.FixedSizeListArray.from_arrays(numbers, space.dimensions),
        }
        with self._changing():
            small = [p for p in self.parts if p.table.nbytes < _SMALL_BYTES]
            merged = small if len(small) + 1 >= _MERGE_AT else []
            tables = [part.table.drop_columns("row") for part in merged]
            self._write(space, pa.concat_tables([*tables, pa.table(columns)]))
            self._remove([part.path for part in merged])

    def prune(self, store: Store) -> None:
        with self._changing():
            store.sync()
            with store.database.holding(embedded=self.keys()):
                gone = store.database.run("semantic/orphans").to_arrow_table()["key"].combine_chunks()
            if not len(gone):
                return
            import pyarrow.compute as pc

            for part in self.parts:
                kept = pc.invert(pc.is_in(part.table["key"], gone))
                if not pc.all(kept).as_py():
                    if pc.any(kept).as_py():
                        self._write(part.space, part.table.drop_columns("row").filter(kept))
                    self._remove([part.path])

    def clear(self) -> None:
        with self._changing():
            self._remove([part.path for part in self.parts])

    @contextmanager
    def lock(self, name: str, wait: float = -1) -> Iterator[None]:
        import filelock

        lock = filelock.FileLock(self.folder / f"{name}.lock", mode=0o600)
        try:
            make_folder(self.folder)
            lock.acquire(wait, poll_interval=0.01)
        except filelock.Timeout:
            raise Busy("another deja is embedding this history") from None
        except OSError as error:
            raise DejaError(f"cannot write to {self.folder}: {error.strerror}") from error
        try:
            self._read()
            yield
        finally:
            lock.release()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.lock("files"):
            # What is damaged, or was left by a killed writer, may hold vectors that `prune` would never see.
            sound = {part.path for part in self.parts}
            self._remove(
                [path for path in self.folder.iterdir() if path not in sound and path.suffix != ".lock"]
            )
            yield
            self._read()

    def _read(self) -> None:
        """A damaged file counts as missing, and its texts are embedded again."""
        while True:
            paths = sorted(self.folder.glob(f"*{_SUFFIX}"))
            parts = list(filter(None, map(_open, paths)))
            # A writer may have merged some of them in the meantime.
            if len(parts) == len(paths) or paths == sorted(self.folder.glob(f"*{_SUFFIX}")):
                break
        self.parts = [part for part in parts if part.space == parts[-1].space]

    def _write(self, space: Space, table: pa.Table) -> None:
        table = table.combine_chunks().append_column("row", pa.array(range(len(table)), pa.int32()))
        table = table.replace_schema_metadata({"space": orjson.dumps(asdict(space))})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        number = int(self.parts[-1].path.name[:8]) + 1 if self.parts else 1
        replace_file(
            self.folder / f"{number:08}-{secrets.token_hex(4)}{_SUFFIX}", sink.getvalue().to_pybytes()
        )

    def _remove(self, paths: Sequence[Path]) -> None:
        for path in paths:
            path.unlink(missing_ok=True)


def _open(path: Path) -> Part | None:
    with suppress(OSError, ValueError, LookupError, TypeError), pa.memory_map(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
        facts = orjson.loads((table.schema.metadata or {})[b"space"])
        return Part(path, Space(**facts | {"source": Source(**facts["source"])}), table)
    return None

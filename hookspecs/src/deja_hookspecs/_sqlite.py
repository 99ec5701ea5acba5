"""Reading a harness's SQLite store without changing it or anything beside it."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._sources import Source

if TYPE_CHECKING:
    import sqlite3


def _log_of(path: Path) -> Path:
    # SQLite keeps the log beside the file that a link points to.
    return Path(f"{path.resolve() if path.is_symlink() else path}-wal")


def sqlite_source(path: Path, *sidecars: Path, layout: str = "") -> Source:
    """A database as a source that also changes when its write-ahead log does."""
    return Source(path, (_log_of(path), *sidecars), layout)


@contextmanager
def open_sqlite(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection that sees one moment of the database. Rows are `sqlite3.Row`."""
    import sqlite3

    with path.open("rb") as file:
        logged = file.read(19)[18:] == b"\x02"
    # Without a log no program has the database open. Even a read-only open would then create the log,
    # or fail where it cannot.
    options = "immutable=1" if logged and not _log_of(path).exists() else "mode=ro"
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True, timeout=5)) as database:
        database.row_factory = sqlite3.Row
        database.text_factory = methodcaller("decode", "utf-8", "replace")
        database.execute("BEGIN")
        yield database


def as_dicts(rows: sqlite3.Cursor) -> Iterator[dict[str, Any]]:
    """Each row of a query by column name. `dict(row)` would search the names anew for each value."""
    names = [column[0] for column in rows.description]
    return (dict(zip(names, row, strict=False)) for row in rows)


def sqlite_columns(database: sqlite3.Connection, table: str) -> set[str]:
    """The names of a table's columns; empty if there is no such table."""
    return {row[0] for row in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}


def sql_files(module_file: str) -> Callable[[str], str]:
    """A function from a name to the text of ``sql/<name>.sql`` beside a module, given its `__file__`."""
    folder = Path(module_file).with_name("sql")
    return cache(lambda name: (folder / f"{name}.sql").read_text(encoding="utf-8"))

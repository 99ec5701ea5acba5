"""Finding out whether a segment is damaged, and copying what can still be read of it."""

import errno
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb

from deja_host.errors import DejaError

from .database import Database
from .literals import quoted

#: What DuckDB raises on bytes that it did not write.
READ_ERRORS = (
    duckdb.IOException,
    duckdb.SerializationException,
    duckdb.InternalException,
    duckdb.FatalException,
)

_SET_ASIDE = "damaged"
# DuckDB reads so many rows at a time, so nothing smaller can be saved.
_VECTOR = 2048
_NEEDED = {
    "draft.spans": "span IS NOT NULL AND harness IS NOT NULL AND source IS NOT NULL AND id IS NOT NULL",
    "copy.sources": "COLUMNS(*) IS NOT NULL",
    "copy.records": "rid IS NOT NULL AND position IS NOT NULL AND role IS NOT NULL "
    "AND coalesce(passage, bulk) IS NOT NULL AND span IN (SELECT span FROM copy.spans)",
}


def set_aside_folder(store_folder: Path) -> Path:
    return store_folder / _SET_ASIDE


def set_aside(store_folder: Path) -> list[Path]:
    """The segments that were found damaged. An empty file stands for one that was missing."""
    return sorted(set_aside_folder(store_folder).glob("*.duckdb"))


def illegible(store_folder: Path) -> list[Path]:
    """Those of them of which nobody can say whose text they hold."""
    return [path for path in set_aside(store_folder) if path.stat().st_size and sessions_in(path) is None]


def fault(path: Path) -> str | None:
    """What is wrong with a segment, if anything is. All of it is read."""
    try:
        with _opened(path) as database:
            tables = database.connection.execute("SHOW TABLES FROM suspect").fetchall()
            for table in {"spans", "sources", "records", *(name for (name,) in tables)}:
                database.run("store/scan", table=f"suspect.{table}").fetchall()
            database.run("store/scan_index").fetchall()
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        return cause(path, error)
    return None


def cause(path: Path, error: duckdb.Error) -> str:
    """Why a segment could not be read. Where that is no fault of the file's, this raises."""
    reason = str(error).partition("\n")[0]
    try:
        path.open("rb").close()
    except FileNotFoundError:
        return "missing"
    except OSError as refusal:
        if refusal.errno != errno.EIO:
            raise DejaError(f"cannot open {path}: {refusal.strerror}") from error
    if "set lock" in reason or "already open" in reason:
        raise DejaError(f"cannot open {path}: another program is writing to it") from error
    return "damaged"


def sessions_in(path: Path) -> list[tuple[str, str]] | None:
    """The harness and id of each session; None if they cannot be read."""
    with suppress(duckdb.Error), _opened(path) as database:
        return database.connection.execute("SELECT DISTINCT harness, id FROM suspect.spans").fetchall()
    return None


def salvage(path: Path, target: Path, wanted: Callable[[str, str], bool] = lambda *session: True) -> bool:
    """Write the readable spans and records as a segment with nothing derived. Return whether there are any.

    `wanted` is asked with a harness and an id."""
    import pyarrow as pa

    draft = target.with_name(f"{target.name}.draft")
    draft.unlink(missing_ok=True)
    if not (sessions := sessions_in(path)):
        return False
    try:
        with _opened(path) as database:
            execute = database.connection.execute
            execute(f"ATTACH {quoted(draft)} AS copy (TYPE duckdb, STORAGE_VERSION 'v1.5.0')")
            draft.chmod(0o600)
            execute("ATTACH ':memory:' AS draft")
            database.run("store/segment_create")
            database.run("store/salvage_create")
            _copy(database, "draft.spans")
            unwanted = [f"{harness}:{id}" for harness, id in sessions if not wanted(harness, id)]
            with database.holding(unwanted=pa.table({"name": pa.array(unwanted, pa.string())})):
                database.run("store/salvage_spans")
            _copy(database, "copy.records")
            _copy(database, "copy.sources")
            execute("CHECKPOINT copy; DETACH copy")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


@contextmanager
def _opened(path: Path) -> Iterator[Database]:
    """On an instance of its own, which damage may disable, and which has no block in its cache."""
    with closing(Database(memory="1GB")) as database:
        database.connection.execute(f"ATTACH {quoted(path)} AS suspect (TYPE duckdb, READ_ONLY)")
        yield database


def _copy(database: Database, target: str) -> None:
    """A bad block costs one column of some rows. The rest of those rows is kept if it makes sense alone."""
    import pyarrow as pa

    execute, table = database.connection.execute, target.partition(".")[2]
    try:
        ((rows,),) = execute(f"SELECT count(*) FROM suspect.{table}").fetchall()
    except READ_ERRORS:
        return
    columns = [row[0] for row in execute(f"DESCRIBE {target}").fetchall()]
    for first in range(0, rows, _VECTOR):
        found = {}
        for column in columns:
            with suppress(*READ_ERRORS):
                query = f'SELECT "{column}" FROM suspect.{table} WHERE rowid BETWEEN ? AND ? ORDER BY rowid'
                found[column] = execute(query, [first, first + _VECTOR - 1]).to_arrow_table()[column]
        if found:
            with database.holding(piece=pa.table(found)):
                whole = f"FROM (FROM {target} LIMIT 0) UNION ALL BY NAME FROM piece"
                execute(f"INSERT INTO {target} BY NAME FROM ({whole}) WHERE {_NEEDED[target]}")

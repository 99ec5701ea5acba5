"""Reading a database of many sessions at the cost of those that changed."""

import zlib
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, Any

import orjson

from ._jsonl import MALFORMED
from ._records import Checkpoint, Cursor, SessionBatch
from ._sqlite import sql_files, sqlite_columns
from ._transcript import SessionLog, Transcript

if TYPE_CHECKING:
    import sqlite3

#: How many of the sessions that last gained a row may still be running, and so change rows in place.
RUNNING_SESSIONS = 32

_sql = sql_files(__file__)
_Skips = Mapping[str, int]


def changed_sessions(
    versions: Iterable[tuple[str, object]],
    read: Callable[[SessionLog], None],
    cursor: Cursor | None,
    skipped: Mapping[str, int] | None = None,
) -> Iterator[SessionBatch | Checkpoint]:
    """A whole `parse`: call `read` for each session whose version is new since `cursor`, and yield it.

    `versions` pairs each session's id with a value whose `repr` changes when the session does. Only a
    digest of it is stored. `read` counts bad rows in `log.transcript.skipped`; `skipped` counts those
    that belong to no session.
    """
    known: Mapping[str, _Skips] = cursor["sessions"] if cursor else {}
    current: dict[str, _Skips] = {}
    for name, version in versions:
        digest = _digest(name, version)
        current[digest] = known[digest] if digest in known else (yield from _read(name, read))
    yield Checkpoint({"sessions": current}, _total([skipped or {}, *current.values()]))


def changed_among_many(
    database: sqlite3.Connection,
    tables: Mapping[str, str],
    signs: Mapping[str, object],
    versions: Callable[[list[str]], Iterable[tuple[str, object]]],
    read: Callable[[SessionLog], None],
    cursor: Cursor | None,
) -> Iterator[SessionBatch | Checkpoint]:
    """`changed_sessions` for a database where even the versions of all sessions would cost too much.

    `versions` is asked only about the sessions that may have changed, and leaves out those that do not exist:

    - those whose value in `signs` is new: something cheap that JSON can hold, such as the session's own row
    - those that have gained a row in one of `tables`, which maps each to the SQL for a row's session id
    - the `RUNNING_SESSIONS` that last did so.
    """
    cursor = cursor or {}
    held: dict[str, Any] = dict(cursor.get("held", {}))
    # A cursor of `changed_sessions` is taken over.
    known = cursor.get("sessions") or {digest: skips for _, digest, skips in held.values()}
    checks = {str(name): zlib.crc32(orjson.dumps(sign, default=repr)) for name, sign in signs.items()}
    doubtful = {name: None for name in checks | held if name not in held or held[name][0] != checks.get(name)}
    newest = {}
    for table, session in tables.items():
        if sqlite_columns(database, table):
            before = dict(cursor.get("newest", {}).get(table, ()))
            writers, complete = _writers(database, table, session, before)
            newest[table] = list(islice(writers.items(), RUNNING_SESSIONS))
            doubtful |= dict.fromkeys(writers)
            if not complete:
                owners = database.execute(_sql("owners").format(table=table, session=session))
                doubtful |= dict.fromkeys([*held, *(str(name) for (name,) in owners)])
    held = {name: entry for name, entry in held.items() if name not in doubtful}
    for name, version in versions(list(doubtful)):
        digest = _digest(name, version)
        skips = known[digest] if digest in known else (yield from _read(name, read))
        held[str(name)] = checks.get(name), digest, skips
    yield Checkpoint({"held": held, "newest": newest}, _total(skips for _, _, skips in held.values()))


def _writers(
    database: sqlite3.Connection, table: str, session: str, before: Mapping[str, int]
) -> tuple[dict[str, int], bool]:
    """The last row of each session that wrote lately, newest first; and whether all new rows were seen.

    Row ids are used again after a deletion, so the old rows begin only at one that is still its session's.
    """
    found: dict[str, int] = {}
    with closing(database.execute(_sql("newest_rows").format(table=table, session=session))) as rows:
        for name, row in rows:
            found.setdefault(str(name), row)
            if before.get(str(name)) == row:
                break
            if len(found) > RUNNING_SESSIONS:
                return found, False
        else:
            row = 0
    return found | {
        name: last if last < row else 0 for name, last in before.items() if name not in found
    }, True


def _digest(name: str, version: object) -> str:
    from hashlib import blake2b

    return blake2b(repr((name, version)).encode(), digest_size=8).hexdigest()


def _read(name: str, read: Callable[[SessionLog], None]) -> Generator[SessionBatch, None, _Skips]:
    """Yield one session, unless it is empty or malformed. Return what was skipped."""
    transcript = Transcript()
    try:
        log = transcript.log(name)
        read(log)
        batches = [log.take(log.position)] if log.position else []
    except MALFORMED:
        transcript.skipped["malformed"] += 1
        batches = []
    yield from batches
    return dict(transcript.skipped)


def _total(counts: Iterable[_Skips]) -> dict[str, int]:
    total = Counter[str]()
    for skips in filter(None, counts):
        total.update(skips)
    return dict(total)

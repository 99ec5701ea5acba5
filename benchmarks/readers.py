"""Time each reader's `parse` hook on its own conformance sample, enlarged to the size of a real session.

The sample's turns are repeated and its texts lengthened, by syntax alone. Formats differ in how many bytes
they spend on a turn, so the time for a record compares readers better than the bytes read do. A store that
compresses holds these copies in very few bytes, which makes its MB/s far too low.
"""

import argparse
import importlib.metadata
import re
import runpy
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from compression import zstd
from contextlib import closing
from pathlib import Path
from typing import Any

import orjson
from deja_hookspecs import ENTRY_POINT_GROUP, Role, SessionBatch, as_dicts, as_object, sqlite_columns
from deja_hookspecs.conformance import Conformance
from deja_hookspecs.testing import History, write

COPIES = 100
FILLER = '\n    total = sum(row["price"] * 2 for row in rows)  # and so on' * 16
RUNS = 15
ZSTD = b"\x28\xb5\x2f\xfd"
PLUGINS = Path(__file__).parents[1] / "plugins"


def repeated(items: list[Any]) -> list[Any]:
    """Copies of `items`, each with ids of its own."""
    text = orjson.dumps(items).decode()
    ids = re.findall(r'"(?:id|uuid|message_id)":("[^"]+)"', text)
    found = re.compile("|".join(f'{re.escape(name)}(?=")' for name in ids) or "(?!)")
    copies = (orjson.loads(found.sub(rf"\g<0>-{number}", text)) for number in range(1, COPIES))
    return [*items, *(item for copy in copies for item in copy)]


def with_more_turns(document: Any) -> Any:
    """Repeat a document's outermost list of objects."""
    values = [document]
    for value in values:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value[:] = repeated(value)
            break
        values += value.values() if isinstance(value, dict) else ()
    return document


class Enlarger:
    def __init__(self, history: History) -> None:
        records = (record for stored in history.sessions.values() for record in stored.records)
        texts = {r["text"] for r in records if r["role"] in (Role.USER, Role.ASSISTANT, Role.TOOL_OUTPUT)}
        self.said = re.compile("|".join(re.escape(text) for text in sorted(texts) if " " in text))

    def value(self, value: Any, *, document: bool = False) -> Any:
        """`value` with longer texts, also inside JSON and zstd. A `document` gets more turns too."""
        if isinstance(value, bytes) and value.startswith(ZSTD):
            plain = zstd.decompress(value)
            return zstd.compress(self.value(plain.decode(), document=document).encode())
        if isinstance(value, str) and value.startswith(("{", "[")) and (held := as_object(f'{{"":{value}}}')):
            longer = self.value(held[""])
            return orjson.dumps(with_more_turns(longer) if document else longer).decode()
        if isinstance(value, str):
            return self.said.sub(lambda match: match[0] + FILLER, value)
        if isinstance(value, dict):
            return {key: self.value(member) for key, member in value.items()}
        return list(map(self.value, value)) if isinstance(value, list) else value

    def file(self, path: Path) -> None:
        data = path.read_bytes()
        if data.startswith(b"SQLite format 3"):
            with closing(sqlite3.connect(path)) as database, database:
                tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                for (table,) in tables.fetchall():
                    self.table(database, table)
        elif path.suffix == ".jsonl":
            head, *turns = (self.value(orjson.loads(line)) for line in data.splitlines())
            write(path, *([head, *repeated(turns)] if turns else [with_more_turns(head)]))
        elif path.suffix == ".json":
            path.write_text(self.value(data.decode(), document=True), "utf-8")
        else:
            head, _, turns = self.value(data.decode()).lstrip().partition("\n")
            path.write_text(f"{head}\n{turns * COPIES}", "utf-8")

    def table(self, database: sqlite3.Connection, table: str) -> None:
        """A row is one of a session's turns if it names their owner, and else may hold all of them."""
        turns = bool(sqlite_columns(database, table) & {"session_id", "message_id"})
        rows = [
            {name: self.value(value, document=not turns) for name, value in row.items()}
            for row in as_dicts(database.execute(f"SELECT * FROM {table}"))
        ]
        database.execute(f"DELETE FROM {table}")
        for row in repeated(rows) if turns else rows:
            values = [None if name == "id" and isinstance(v, int) else v for name, v in row.items()]
            database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", values)


def measure(sample: Conformance, home: Path) -> tuple[int, int, float]:
    """The bytes, the records and the least CPU time of a whole parse."""
    sample.sample(home)
    history = History(sample.plugin, home)
    for source in history.sources.values():
        Enlarger(history).file(source.path)
    sources, times = history.sources.values(), []
    for _ in range(RUNS):
        began = time.process_time()
        items = [item for source in sources for item in sample.plugin.parse(source, None)]
        times.append(time.process_time() - began)
    records = sum(item.records.num_rows for item in items if isinstance(item, SessionBatch))
    return sum(source.path.stat().st_size for source in sources), records, min(times)


def samples(harness: str) -> Iterator[Conformance]:
    for path in PLUGINS.glob(f"{harness}/tests/test_*.py"):
        for value in runpy.run_path(str(path)).values():
            if isinstance(value, type) and Conformance in value.__bases__:
                yield value()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("harness", nargs="*", help="by default, each that is installed from this checkout")
    harnesses = parser.parse_args().harness or importlib.metadata.entry_points(group=ENTRY_POINT_GROUP).names
    rows = []
    for harness in sorted(harnesses):
        for sample in samples(harness):
            with tempfile.TemporaryDirectory() as home:
                size, records, seconds = measure(sample, Path(home))
            rows.append((seconds / records * 1e6, harness, size // 1000, records, size / seconds / 1e6))
    if not rows:
        parser.error(f"found no such plugin in {PLUGINS}")
    print("| Reader | KB | Records | MB/s | µs a record |\n|---|--:|--:|--:|--:|")
    for cost, harness, size, records, speed in sorted(rows):
        print(f"| {harness} | {size} | {records} | {speed:.0f} | {cost:.1f} |")


if __name__ == "__main__":
    main()

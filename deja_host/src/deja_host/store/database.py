"""The one place that opens DuckDB, and the way that named SQL files are run."""

import importlib.util
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from deja_host.text.english import IRREGULAR

from .literals import quoted
from .plans import KEPT, Plans
from .without_pandas import hide_pandas, known_missing

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]

_PACKAGE = Path(__file__).parent.parent
# Columns that name things. They may look like secrets and are none.
_NAMES = frozenset(
    {"id", "native_id", "parent", "children", "harness", "source", "call_id", "cursor", "stamp"}
)

# A program that imports deja may want pandas for itself.
with suppress(ImportError):
    if importlib.util.find_spec("pandas") is None:
        hide_pandas()


@cache
def _source(name: str) -> str:
    package, _, stem = name.rpartition("/")
    return (_PACKAGE / package / "sql" / f"{stem}.sql").read_text(encoding="utf-8")


class Database:
    """An in-memory instance to which segments are attached. One thread uses it at a time."""

    def __init__(self, *, spill: Path | None = None, memory: str = "2GB") -> None:
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                # By default DuckDB would spill into the current folder.
                "temp_directory": str(spill or ""),
                "memory_limit": memory,
                # Most queries take a millisecond, less than it takes to share them out.
                "threads": 1,
            }
        )
        #: Applied to all text that `rows` returns, while a segment awaits newer redaction rules.
        self.screen: Callable[[str], str] | None = None
        self._statements: dict[tuple[str, str], list[duckdb.Statement]] = {}
        self._defined: set[str] = set()
        self._stemming = False
        self.plans = Plans(self.connection)
        self.run("store/prepare")

    def run(self, name: str, opening: str = "", /, **values: Any) -> duckdb.DuckDBPyConnection:
        """Run the statements of a file: "rank/score" is `rank/sql/score.sql`. Values are bound by name.

        `opening` is put before the file's text, to say where its rows go."""
        if (name, opening) not in self._statements:
            self._statements[name, opening] = self.connection.extract_statements(
                f"{opening}\n{_source(name)}"
            )
        statements = self._statements[name, opening]
        with known_missing():
            if _source(name).startswith(KEPT):
                self.plans.run(name, statements, values)
            else:
                self.plans.make_way(statements)
                for statement in statements:
                    bound = {key: values[key] for key in statement.named_parameters}
                    self.connection.execute(statement, bound)
        return self.connection

    def define(self, name: str) -> None:
        """Run a file of views, macros or empty tables, unless that has been done."""
        if name not in self._defined:
            self.run(name)
            self._defined.add(name)

    def rows(self, name: str, /, **values: Any) -> list[Row]:
        """The result of a file's last statement."""
        result = self.run(name, **values)
        columns = [column[0] for column in result.description]
        rows = [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
        return _screened(rows, self.screen) if self.screen else rows

    @contextmanager
    def holding(self, **tables: pa.Table) -> Iterator[None]:
        """Let SQL read Arrow tables under these names."""
        for name, table in tables.items():
            self.connection.register(name, table)
        try:
            yield
        finally:
            for name in tables:
                self.connection.unregister(name)

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """What is written meanwhile is undone. Deleting it would be slower, and give no memory back."""
        self.connection.begin()
        try:
            yield
        finally:
            with suppress(duckdb.Error):  # A failed read can disable the instance, and its error tells why.
                self.connection.rollback()

    @contextmanager
    def on_all_cores(self) -> Iterator[None]:
        """For a scan of the whole history."""
        self.connection.execute(f"SET threads = {min(8, os.process_cpu_count() or 1)}")
        try:
            yield
        finally:
            self.connection.execute("SET threads = 1")

    def load_fts(self) -> None:
        """Make the full-text extension and its stemmer available. Checking its signature takes 50 ms."""
        if not self._stemming:
            import duckdb_extension_fts  # type: ignore[import-untyped]

            folder = Path(duckdb_extension_fts.__file__).parent / "extensions" / f"v{duckdb.__version__}"
            self.connection.execute(f"LOAD {quoted(folder / 'fts.duckdb_extension')}")
            self.run("store/stemming", forms=list(IRREGULAR), bases=list(IRREGULAR.values()))
            self._stemming = True

    def close(self) -> None:
        self.connection.close()


def _screened(value: Any, screen: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return screen(value)
    if isinstance(value, list):
        return [_screened(item, screen) for item in value]
    if isinstance(value, dict):
        return {key: item if key in _NAMES else _screened(item, screen) for key, item in value.items()}
    return value

"""The segment that is being written, as SQL sees it."""

import copy
from collections.abc import Mapping
from typing import Any

from .database import Database


class Draft:
    """Runs the files `segment_*.sql` on a connection of its own.

    So its transaction concerns no other work, and its temporary tables end with it.
    """

    def __init__(self, database: Database) -> None:
        self._database = copy.copy(database)
        self.connection = self._database.connection = database.connection.cursor()
        #: The files that `fill` has run.
        self.filled: set[str] = set()

    def run(self, name: str, /, **values: Any) -> Any:
        return self._database.run(f"store/segment_{name}", **values)

    def fill(self, name: str, tables: Mapping[str, Any], /, **values: Any) -> None:
        """Run a file that reads each of these Arrow tables once, unless they are all empty."""
        if any(table.num_rows for table in tables.values()):
            # DuckDB reads a bare stream itself. A table would go through `pyarrow.dataset` and its threads.
            streams = {key: table.__arrow_c_stream__() for key, table in tables.items()}
            with self._database.holding(**streams):
                self.run(name, **values)
            self.filled.add(name)

    def close(self) -> None:
        self.connection.close()

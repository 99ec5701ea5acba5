"""Planning a statement once and running it many times. Planning is most of what a small query costs.

DuckDB plans a statement with parameters anew each time, so a kept one reads its values as JSON through the
macro `given`. Its plan must hold whatever its tables contain, so it is made without their statistics: joins
run in the order written, and the right side of each is the one that is held in memory.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import orjson

from .literals import quoted

#: A file that starts so is planned once for each combination of its `$switches`: booleans and small numbers.
KEPT = "-- (kept plan)"

_BY_STATISTICS = "statistics_propagation,compressed_materialization,join_order,build_side_probe_side"
_MOST_PLANS = 40
_TYPES = duckdb.StatementType
# Any other statement may change a table's identity, or a variable that a plan has taken as a constant.
_HARMLESS = {_TYPES.SELECT, _TYPES.INSERT, _TYPES.UPDATE, _TYPES.DELETE}


class Plans:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._kept: dict[str, duckdb.Statement] = {}
        #: The text of each plan that has been made, kept or not.
        self._queries: dict[str, str] = {}
        self._disabled = self._given = ""

    def run(self, name: str, statements: Sequence[duckdb.Statement], values: Mapping[str, Any]) -> None:
        if values and (given := orjson.dumps(values).decode()) != self._given:
            self._connection.execute(f"SET VARIABLE given = {quoted(given)}")
            self._given = given
        for number, statement in enumerate(statements):
            switches = {key: int(values[key]) for key in sorted(statement.named_parameters)}
            if (plan := f'"{name} {number} {switches}"') not in self._kept:
                self._prepare(plan, _switched(statement.query, switches))
            self._connection.execute(self._kept[plan])

    def make_way(self, statements: Sequence[duckdb.Statement]) -> None:
        """Call this before other statements are run."""
        self._disable("")
        if self._kept and any(statement.type not in _HARMLESS for statement in statements):
            self.drop()

    def drop(self) -> None:
        kept, self._kept = self._kept, {}
        for plan in kept:
            self._connection.execute(f"DEALLOCATE {plan}")

    def renew(self) -> None:
        """Make the dropped plans again, so that the next request need not. Their tables must be current."""
        for plan, query in list(self._queries.items()):
            if plan not in self._kept:
                self._prepare(plan, query)

    def _prepare(self, plan: str, query: str) -> None:
        if plan not in self._queries and len(self._queries) >= _MOST_PLANS:
            self._queries = {}
            self.drop()
        self._disable(_BY_STATISTICS)
        self._connection.execute(f"PREPARE {plan} AS {query}")
        self._queries[plan] = query
        (self._kept[plan],) = self._connection.extract_statements(f"EXECUTE {plan}")

    def _disable(self, optimizers: str) -> None:
        if optimizers != self._disabled:
            self._connection.execute(f"SET disabled_optimizers = '{optimizers}'")
            self._disabled = optimizers


def _switched(query: str, switches: Mapping[str, int]) -> str:
    return re.sub(r"\$(\w+)", lambda switch: str(switches[switch[1]]), query)

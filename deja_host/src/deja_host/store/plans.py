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

#: A file that starts so is planned once for each combination of its `$switches`: booleans and small numbers.
KEPT = "-- (kept plan)"

_BY_STATISTICS = "statistics_propagation,compressed_materialization,join_order,build_side_probe_side"
_TYPES = duckdb.StatementType
# Any other statement may change a table's identity, or a variable that a plan has taken as a constant.
_HARMLESS = {_TYPES.SELECT, _TYPES.INSERT, _TYPES.UPDATE, _TYPES.DELETE}


class Plans:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._kept: dict[str, duckdb.Statement] = {}
        self._disabled = self._given = ""
        (self._give,) = connection.extract_statements("SET VARIABLE given = $1")

    def run(self, name: str, statements: Sequence[duckdb.Statement], values: Mapping[str, Any]) -> None:
        if values and (given := orjson.dumps(values).decode()) != self._given:
            self._connection.execute(self._give, [given])
            self._given = given
        for number, statement in enumerate(statements):
            switches = {key: int(values[key]) for key in sorted(statement.named_parameters)}
            if (plan := f'"{name} {number} {switches}"') not in self._kept:
                self._prepare(plan, statement.query, switches)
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

    def _prepare(self, plan: str, query: str, switches: Mapping[str, int]) -> None:
        self._disable(_BY_STATISTICS)
        query = re.sub(r"\$(\w+)", lambda switch: str(switches[switch[1]]), query)
        self._connection.execute(f"PREPARE {plan} AS {query}")
        (self._kept[plan],) = self._connection.extract_statements(f"EXECUTE {plan}")

    def _disable(self, optimizers: str) -> None:
        if optimizers != self._disabled:
            self._connection.execute(f"SET disabled_optimizers = '{optimizers}'")
            self._disabled = optimizers

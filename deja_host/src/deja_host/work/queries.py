"""Running the SQL of this package."""

from typing import Any

from deja_host.store.database import Database, Row


def rows(database: Database, name: str, /, **values: Any) -> list[Row]:
    """The gate must have been applied, since the macros build on it."""
    database.define("work/macros")
    return database.rows(f"work/{name}", **values)

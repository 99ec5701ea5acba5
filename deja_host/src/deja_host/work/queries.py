"""Running the SQL of this package."""

from typing import Any

from deja_host.store.database import Database, Row


def define_macros(database: Database) -> None:
    """The gate must have been applied, since they build on it."""
    database.define("work/macros")


def rows(database: Database, name: str, /, **values: Any) -> list[Row]:
    define_macros(database)
    return database.rows(f"work/{name}", **values)

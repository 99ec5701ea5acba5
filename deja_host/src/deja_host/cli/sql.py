"""`deja sql`."""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

import click

from deja_host.errors import DejaError
from deja_host.gate import Filters
from deja_host.render.style import PLAIN
from deja_host.text.terminal import printable

from .console import Console, pass_console
from .options import filter_options, json_option
from .output import chosen_file, save
from .stats import say_gaps

_FORMATS = ("table", "json", "csv", "parquet")


@click.command()
@click.argument("query")
@filter_options()
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="[default: table, or as the name of the --out file ends]",
)
@json_option
@click.option("-o", "--out", metavar="FILE", help="Write to this file, which only you can read.")
@pass_console
def sql(
    console: Console, query: str, filters: Filters, form: str | None, as_json: bool, out: str | None
) -> None:
    """Query the tables `sessions` and `records` with read-only SQL.

    The dialect is DuckDB's, and times are UTC. A lone - reads QUERY from standard input.

    \b
      deja sql "DESCRIBE records"
      deja sql "SELECT project, count(*) FROM sessions GROUP BY ALL"
      deja sql "FROM records" --since 30d --out records.parquet
    """
    from deja_host.render import rows
    from deja_host.tables import select

    form, path = _format(form, as_json, out), chosen_file(console, out) if out else None
    query, file = console.read() if query == "-" else query, io.BytesIO()
    database = console.memory.view(filters)
    with _ending_on_interrupt(), select(database, query) as result:
        if form == "parquet":
            rows.write_parquet(result, file)
        elif form == "table":
            text, cut = rows.table_text(result, PLAIN if path else console.style)
            file.write(f"{text}\n".encode()) if path else console.print(text)
            if cut:
                console.say(f"a table shows {rows.TABLE_ROWS:,} rows and cuts long values; --json has all")
        else:
            for piece in rows.json_pieces(result) if form == "json" else rows.csv_pieces(result):
                file.write(piece.encode()) if path else sys.stdout.write(printable(piece))
    if path:
        save(path, file.getvalue())
        console.say(f"wrote {path}")
    say_gaps(console, filters)


@contextmanager
def _ending_on_interrupt() -> Iterator[None]:
    """In a heavy join, DuckDB may not look for Ctrl-C for minutes. A query has nothing to clean up."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _format(form: str | None, as_json: bool, out: str | None) -> str:
    if as_json and form not in (None, "json"):
        raise DejaError(f"--json contradicts --format {form}")
    form = form or ("json" if as_json else PurePath(out).suffix[1:].lower() if out else "table")
    if form not in _FORMATS:
        raise DejaError(f"{out} does not end in .json, .csv or .parquet; name a --format")
    if form == "parquet" and not out:
        raise DejaError("Parquet goes to a file; add --out FILE")
    return form

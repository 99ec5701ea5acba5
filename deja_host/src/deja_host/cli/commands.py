"""`deja fix`, `deja how` and `deja friction`."""

import sys
from collections.abc import Callable

import click

from deja_host.errors import DejaError
from deja_host.gate import Filters
from deja_host.operations import commands, fixes
from deja_host.operations.memory import EVERYTHING
from deja_host.operations.scope import here
from deja_host.operations.sessions import has_history
from deja_host.render import commands as render
from deja_host.render import wire
from deja_host.render.hits import short_id

from .console import Console, pass_console
from .options import Command, filter_options, json_option
from .store import say_no_history
from .typos import search_hint

work_filters = filter_options("harness", "project", "since", "until")
all_projects_option = click.option("--all-projects", is_flag=True, help="Look beyond the current project.")


def limit_option(default: int) -> Callable[[Command], Command]:
    return click.option(
        "--limit", type=click.IntRange(1, 1000), default=default, show_default=True, help="How many."
    )


def scope(console: Console, filters: Filters, all_projects: bool) -> Filters:
    return filters if all_projects else here(console.memory, filters)


def conclude(console: Console, filters: Filters, shown: int, total: int, nothing: str) -> None:
    """Say on stderr why there is no answer, or that there is more."""
    if total > shown:
        console.say(f"{shown} of {total:,}; --limit shows more")
    elif not shown and not has_history(console.memory):
        say_no_history(console)
    elif not shown and filters.folder:
        console.say(f"{nothing} in this project; --all-projects looks in the others")
    elif not shown:
        console.say(nothing + " within these filters" * (filters != EVERYTHING))
    for reason in console.memory.unsearched:
        console.say(f"not fully searched: {reason}")


def project_json(console: Console, filters: Filters) -> wire.Object:
    name = filters.folder and console.memory.store.catalog().at(filters.folder).name
    return wire.optional(project=name or filters.project, incomplete=console.memory.unsearched)


@click.command()
@click.argument("error", nargs=-1)
@work_filters
@limit_option(3)
@json_option
@pass_console
def fix(console: Console, error: tuple[str, ...], filters: Filters, limit: int, as_json: bool) -> None:
    """Show what mended this error before.

    Give the error line, or pipe in the whole output. Paths, line numbers and ids may differ from last time.
    Put -- before an error that starts with a dash.
    """
    piped = error == ("-",) or not (error or sys.stdin.isatty())
    text = console.read(fixes.MAX_ERROR_CHARACTERS + 1) if piped else " ".join(error)
    if not text.strip():
        raise DejaError('give an error, as in `deja fix "no such table"` or `make 2>&1 | deja fix`')
    found = fixes.fix(console.memory, text, filters, limit)
    if as_json:
        listed = [render.fix_json(fix, console.instance) for fix in found.fixes]
        console.print(wire.document(fixes=listed, seen=bool(found.met_in), **project_json(console, filters)))
    else:
        console.print("\n\n".join(render.fix_text(fix, console.style) for fix in found.fixes))
    names = ", ".join(short_id(session) for session in found.met_in[:3])
    nothing = (
        f"this error was met before ({names}), but no fix is on record"
        if names
        else "no session met this error"
    )
    conclude(console, filters, len(found.fixes), 0, nothing)


@click.command()
@click.argument("what", nargs=-1)
@work_filters
@all_projects_option
@limit_option(8)
@json_option
@pass_console
def how(
    console: Console, what: tuple[str, ...], filters: Filters, all_projects: bool, limit: int, as_json: bool
) -> None:
    """Show the commands that really ran here for a tool or task.

    Those that worked in most sessions come first. Outside a known project, all projects count.
    """
    filters = scope(console, filters, all_projects)
    found = commands.how(console.memory, " ".join(what), filters, limit)
    if as_json:
        withheld = console.memory.withheld(filters).sessions
        counts = {"found": found.total, "truncated": found.total > limit, "withheld": withheld, "ignored": 0}
        listed = list(map(render.invocation_json, found.commands))
        console.print(wire.document(**counts, **project_json(console, filters), commands=listed))
    else:
        texts = (render.invocation_text(c, console.style, project=not filters.folder) for c in found.commands)
        console.print("\n".join(texts))
    conclude(console, filters, len(found.commands), found.total, "no such command ran")
    if not found.total and len(what) > 2 and (hint := search_hint(["how", *what])):
        console.say(hint)


@click.command()
@work_filters
@limit_option(10)
@json_option
@pass_console
def friction(console: Console, filters: Filters, limit: int, as_json: bool) -> None:
    """List the errors that commands met in three or more sessions."""
    found = fixes.friction(console.memory, filters, limit)
    if as_json:
        counts = {
            "sessions_read": found.sessions_read,
            "min_sessions": fixes.MIN_SESSIONS,
            "total": found.total,
        }
        listed = list(map(render.recurring_json, found.rows))
        console.print(
            wire.document(
                **counts, truncated=found.total > limit, **project_json(console, filters), rows=listed
            )
        )
    else:
        console.print("\n".join(render.recurring_text(row, console.style) for row in found.rows))
    conclude(
        console, filters, len(found.rows), found.total, f"no error was met in {fixes.MIN_SESSIONS} sessions"
    )

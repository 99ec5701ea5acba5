"""`deja remember` and `deja promote`."""

from pathlib import Path

import click

from deja_host.errors import DejaError
from deja_host.files import append_line
from deja_host.gate import Filters
from deja_host.notes.file import STATES, Note
from deja_host.operations import notes
from deja_host.render import wire
from deja_host.text.terminal import one_line, printable

from .console import Console, pass_console
from .options import filter_options, json_option
from .sessions import one_session

_tag_option = click.option(
    "--tag", "tags", multiple=True, help=f"A word to find it by; up to {notes.MAX_TAGS}."
)


@click.command()
@click.argument("text", nargs=-1)
@click.option("--project", metavar="NAME", help="A project's name or folder  [default: this folder]")
@_tag_option
@json_option
@pass_console
def remember(
    console: Console, text: tuple[str, ...], project: str | None, tags: tuple[str, ...], as_json: bool
) -> None:
    """Keep a note that searches and agents will find. A lone - reads it from standard input."""
    words = console.read(notes.MAX_NOTE_CHARACTERS + 1) if text == ("-",) else " ".join(text)
    note = notes.remember(console.memory, words, project, tags)
    _confirm(console, note, f"remembered under {note.project} as {note.id}", as_json)


@click.command()
@click.argument("name", metavar="ID")
@filter_options("harness")
@click.option(
    "--state", type=click.Choice(STATES, case_sensitive=False), default=STATES[0], show_default=True
)
@click.option("--note", "text", help="The decision, or the reason  [default: the session's own conclusion]")
@_tag_option
@click.option("--to", type=click.Path(path_type=Path), help="Also add it to this Markdown file.")
@json_option
@pass_console
def promote(
    console: Console,
    name: str,
    filters: Filters,
    state: str,
    text: str | None,
    tags: tuple[str, ...],
    to: Path | None,
    as_json: bool,
) -> None:
    """Record what became of a session. The state, the reason and the date then go with every hit on it.

    Promote it again to correct the record; the latest judgement counts.
    """
    session = one_session(console, name, filters, exactly=True)
    note = notes.promote(console.memory, session, state, text, tags)
    _confirm(console, note, f"{note.session} is now {note.state}: {one_line(note.text, 200)}", as_json)
    if to:
        judged = f"{note.state.capitalize()} on {note.ts[:10]} ({note.session})."
        entry = f"\n## {one_line(note.title, 100)}\n\n{judged}\n\n{note.text}"
        try:
            append_line(console.settings.cwd / to, printable(entry).encode())
        except OSError as error:
            raise DejaError(f"the note is saved, but cannot be added to {to}: {error.strerror}") from error


def _confirm(console: Console, note: Note, line: str, as_json: bool) -> None:
    fields = wire.optional(
        id=note.id, project=note.project, text=note.text, state=note.state, session=note.session
    )
    console.print(wire.document(**fields) if as_json else console.style(line))

"""One run of the command: who asks, and where the answer goes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

import click

from deja_host.render.style import Style, counted
from deja_host.settings import Settings
from deja_host.text.terminal import printable

if TYPE_CHECKING:
    from deja_host.operations.memory import Memory

_NOTICEABLE_BYTES = 4 << 20
_NEXT_STEPS = (("deja", "search as you type"), ("deja install --auto", "let your agents recall it all"))


class Console:
    def __init__(self, settings: Settings, width: int | None) -> None:
        """`width` is that of the terminal on stdout, or None for a pipe."""
        self.settings = settings
        #: The command ended in an error that nothing foresaw.
        self.crashed = False
        #: The command built the store for the first time, and a person watched.
        self.first_build = False
        self._read: str | None = None
        plain = settings.text("NO_COLOR") or settings.text("TERM") == "dumb"
        self.style = Style(colour=width is not None and not plain, width=width)

    @cached_property
    def memory(self) -> Memory:
        from deja_host.operations.memory import Memory

        return Memory(self.settings, progress=self._progress)

    @property
    def instance(self) -> str:
        return self.settings.text("DEJA_SOURCE_INSTANCE")

    def read(self, limit: int = -1) -> str:
        """Standard input. A command that is done again after damage gets the same text."""
        if self._read is None:
            self._read = sys.stdin.read(limit)
        return self._read

    def print(self, text: str) -> None:
        """A result. It must have passed through `style` or the JSON encoder."""
        if text:
            sys.stdout.write(text + "\n")

    def say(self, text: str) -> None:
        """A hint or a warning."""
        sys.stdout.flush()
        with suppress(BrokenPipeError):  # A failure stays one if nobody reads of it.
            sys.stderr.write(f"deja: {printable(text)}\n")

    def welcome(self, command: str) -> None:
        """After the first build: what was found, and what to try next."""
        from deja_host.operations.sources import report_sources

        found = {r.name: r.indexed_sessions for r in report_sources(self.memory) if r.indexed_sessions}
        if not found:
            return
        if command not in ("index", "sources"):  # These have said it themselves.
            rows = "".join(
                f"\n  {name:14}{found[name]:>7,}" for name in sorted(found, key=lambda n: -found[n])
            )
            sessions, agents = counted(sum(found.values()), "session"), counted(len(found), "agent")
            self.say(f"indexed {sessions} of {agents}:{rows}")
        steps = (f"\n  {line:21}{why}" for line, why in _NEXT_STEPS if command not in line.split())
        self.say("next, try:" + "".join(steps))

    @contextmanager
    def _progress(self, total: int) -> Iterator[Callable[[int], None]]:
        watched = sys.stderr.isatty()
        first = watched and not self.memory.store.manifest.segments
        self.first_build |= first
        with click.progressbar(
            length=total,
            label="deja: indexing",
            file=sys.stderr,
            hidden=not (first or (watched and total > _NOTICEABLE_BYTES)),
            width=max(5, min(36, (self.style.width or 80) - 38)),
        ) as bar:
            yield bar.update
            bar.update(total - bar.pos)


pass_console = click.make_pass_decorator(Console)

"""`deja install` and `deja uninstall`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from .console import Console, pass_console

if TYPE_CHECKING:
    from deja_host.wiring import Outcome

_targets = click.argument("targets", nargs=-1)
_dry_run = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")


@click.command()
@_targets
@click.option("--all", "every", is_flag=True, help="Every agent found on this machine.")
@click.option("--auto", is_flag=True, help="Add auto-recall; without a target, to every agent found.")
@_dry_run
@click.option("--no-guidance", is_flag=True, help="Leave out the skill that tells the model when to ask.")
@click.option("--no-index", is_flag=True, help="Do not index the history afterwards.")
@pass_console
def install(
    console: Console,
    targets: tuple[str, ...],
    every: bool,
    auto: bool,
    dry_run: bool,
    no_guidance: bool,
    no_index: bool,
) -> int:
    """Wire agents to deja: MCP server, skill, /deja and auto-recall.

    A target is an agent's id, as in `deja plugins`. With `-auto` after it, recall also arrives unasked.
    """
    from deja_host.indexing.refresh import Effort
    from deja_host.wiring import Installer

    installer = Installer(console.settings, dry_run=dry_run)
    outcomes = installer.install(targets, every=every, auto=auto, guidance=not no_guidance)
    status = _show(console, outcomes, dry_run, idle="already installed")
    if not (no_index or dry_run or all(outcome.error for outcome in outcomes)):
        console.memory.refresh(Effort.THOROUGH)
    return status


@click.command()
@_targets
@click.option("--all", "--auto", "every", is_flag=True, help="Every agent.")
@_dry_run
@pass_console
def uninstall(console: Console, targets: tuple[str, ...], every: bool, dry_run: bool) -> int:
    """Take out all that `deja install` put into an agent. The history stays."""
    from deja_host.wiring import Installer

    outcomes = Installer(console.settings, dry_run=dry_run).uninstall(targets, every=every)
    if not outcomes:
        console.say("no agent is wired to deja")
    return _show(console, outcomes, dry_run, idle="nothing to remove")


def _show(console: Console, outcomes: Iterable[Outcome], dry_run: bool, idle: str) -> int:
    status, warned = 0, dict[str, list[str]]()
    for outcome in outcomes:
        if outcome.error:
            console.say(f"{outcome.target}: {outcome.error}")
            status = 1
            continue
        lines = [f"{'would have ' if dry_run else ''}{action} {path}" for action, path in outcome.changes]
        for line in [*(lines or [idle]), *(f"left to you: {step}" for step in outcome.steps)]:
            console.print(console.style(f"{outcome.target}: {line}"))
        for warning in outcome.warnings:
            warned.setdefault(warning, []).append(outcome.target)
    for warning, targets in warned.items():
        console.say(f"{', '.join(targets)}: {warning}")
    return status

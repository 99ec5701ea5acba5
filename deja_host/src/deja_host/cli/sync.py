"""`deja sync`."""

import sys
from typing import TYPE_CHECKING

import click

from deja_host.errors import DejaError

from .console import Console, pass_console

if TYPE_CHECKING:
    from deja_host.sync.tally import Tally

_FAULTS_SHOWN = 20

_full = click.option("--full", is_flag=True, help="Send everything, and not only what is new.")
_relay = click.option("--include-imported", is_flag=True, help="Pass on what came from other machines too.")


@click.group(invoke_without_command=True)
@_full
@_relay
@click.pass_context
def sync(context: click.Context, full: bool, include_imported: bool) -> int:
    """Exchange history with your other machines.

    Without a command, push to and pull from every host that `deja sync ssh` has reached.
    """
    if context.invoked_subcommand:
        if full or include_imported:
            raise DejaError(f"put the options after `{context.invoked_subcommand}`")
        return 0
    from deja_host.sync.peers import Peers

    console: Console = context.obj
    if not (hosts := Peers(console.settings).hosts):
        raise DejaError("no peers yet; `deja sync ssh HOST` exchanges with one and remembers it")
    status = 0
    for host in hosts:
        try:
            status |= _exchange(
                console, host, push=True, pull=True, full=full, include_imported=include_imported
            )
        except DejaError as error:
            console.say(str(error))
            status = 1
    return status


@sync.command()
@click.argument("folder")
@click.option("--peer", metavar="NAME", default="", help="Whom it is for. Each name has its own progress.")
@_full
@_relay
@pass_console
def export(console: Console, folder: str, peer: str, full: bool, include_imported: bool) -> int:
    """Write what is new into FOLDER, as one batch."""
    from deja_host.operations import sync as operation
    from deja_host.sync.channel import Wishes

    wishes = Wishes(full=full, include_imported=include_imported)
    tally, path = operation.export(console.memory, console.settings.cwd / folder, peer.strip(), wishes)
    if not path and tally.left_out:
        console.say(
            "nothing new; --full sends everything again, and --peer NAME starts afresh for another machine"
        )
    return _report(console, "exported", tally, f"to {path}" if path else "")


@sync.command("import")
@click.argument("folder")
@pass_console
def import_(console: Console, folder: str) -> int:
    """Take in the batches in FOLDER, or one batch. They may be the Go tool's."""
    from deja_host.operations import sync as operation

    tally = operation.import_batches(console.memory, console.settings.cwd / folder)
    if tally == type(tally)():
        console.say(f"found no records in {folder}; a batch is a .jsonl file from `deja sync export`")
    return _report(console, "imported", tally)


@sync.command()
@click.argument("host")
@click.option("--pull", is_flag=True, help="Fetch instead of sending.")
@click.option("--both", is_flag=True, help="Send, and then fetch.")
@_full
@_relay
@pass_console
def ssh(console: Console, host: str, pull: bool, both: bool, full: bool, include_imported: bool) -> int:
    """Send what is new to HOST, an ssh alias or user@host that has deja."""
    return _exchange(
        console, host, push=both or not pull, pull=both or pull, full=full, include_imported=include_imported
    )


@sync.command()
@click.argument("host")
@pass_console
def forget(console: Console, host: str) -> None:
    """Stop exchanging with HOST. What came from there stays."""
    from deja_host.sync.peers import Peers

    Peers(console.settings).forget(host.strip())
    console.print(console.style(f"{host} is no longer a peer"))


@sync.command(hidden=True)
@pass_console
def serve(console: Console) -> None:
    """What `deja sync ssh` runs at the other end."""
    from deja_host.operations import sync as operation
    from deja_host.sync.channel import Channel

    operation.serve(console.memory, Channel(sys.stdin.buffer, sys.stdout.buffer))


def _exchange(console: Console, host: str, **wishes: bool) -> int:
    from deja_host.operations import sync as operation
    from deja_host.sync.channel import Wishes

    status = 0
    for push, sent, taken in operation.exchange(console.memory, host, Wishes(**wishes)):
        status |= _report(console, "sent" if push else f"{host} sent", sent, f"to {host}" * push)
        status |= _report(console, f"{host} imported" if push else "imported", taken)
    return status


def _report(console: Console, verb: str, tally: Tally, where: str = "") -> int:
    from deja_host.render.sync import tally_text

    console.print(tally_text(verb, tally, console.style, where))
    for problem in (*tally.warnings, *tally.faults[:_FAULTS_SHOWN]):
        console.say(problem)
    if len(tally.faults) > _FAULTS_SHOWN:
        console.say(f"and {len(tally.faults) - _FAULTS_SHOWN:,} more like these")
    return int(bool(tally.faults))

"""`deja mcp`, and the hidden command by which it has the resident answer a call."""

import click
import orjson

from deja_host.errors import DejaError

from .console import Console, pass_console


@click.command()
@pass_console
def mcp(console: Console) -> None:
    """Serve memory to an agent over MCP, on standard input and output."""
    from deja_host.mcp.relay import Relay

    relay = Relay(console.settings)
    relay.warm()
    from deja_host.mcp.server import serve

    try:
        serve(relay)
    finally:
        relay.end()


@click.command("mcp-call", hidden=True)
@pass_console
def mcp_call(console: Console) -> None:
    """Reads [tool, arguments] and prints [text, is_error], both as JSON."""
    from deja_host.mcp.modes import answer

    try:
        name, arguments = orjson.loads(console.read())
        call = str(name), dict(arguments)
    except ValueError, TypeError:
        raise DejaError("give [tool, arguments] as JSON on standard input") from None
    console.print(orjson.dumps(answer(console.memory, *call)).decode())

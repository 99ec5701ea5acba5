"""The command group. A command's module is imported only when it runs."""

import importlib
from collections.abc import Sequence
from functools import cache

import click

from deja_host.errors import DejaError

from .console import Console
from .examples import examples
from .typos import check_spelling, search_hint

#: Under each heading of the help page, the modules and the commands that they define.
COMMANDS = {
    "Find": {"search": "search", "sessions": "last show"},
    "Answer from the work": {"commands": "fix how friction", "files": "blame files restore"},
    "Carry on": {"digests": "ctx share handoff resume", "mem": "mem"},
    "Record": {"notes": "remember promote"},
    "Agents": {
        "install": "install uninstall",
        "mcp": "mcp mcp-call",
        "log": "log",
        "hooks": "hook-context hook-prompt hook-tool hook-tool-after hook-precompact",
    },
    "Look back": {"stats": "stats", "view": "view", "sql": "sql"},
    "Privacy": {"forget": "forget", "secrets": "secrets", "sync": "sync"},
    "Maintain": {
        "store": "index sources",
        "embed": "embed",
        "doctor": "doctor update",
        "resident": "stop",
        "completion": "completion",
        "about": "plugins version",
    },
}
_MODULES = {
    name: module
    for modules in COMMANDS.values()
    for module, names in modules.items()
    for name in names.split()
}
ALIASES = {"warmup": "index", "--version": "version"}

_NAMES = (*_MODULES, *ALIASES)
_HELP = ["-h", "--help"]

# These take long, talk to the user, start programs, or write outside deja's own folders. The resident
# does none of that: it would hold up others, and act beyond the sandbox that its caller may be in.
_CALLERS_COMMANDS = frozenset(
    "index embed install uninstall stop plugins mcp forget sync doctor update view sql completion".split()  # noqa: SIM905
)
_CALLERS_FLAGS = ("-o", "--out", "--to", "--exec", "--html")


def stays_with_caller(arguments: Sequence[str]) -> bool:
    """A line without arguments opens the screen, or is a shell's request for completions."""
    flagged = any(argument.startswith(_CALLERS_FLAGS) for argument in arguments)
    return not arguments or ALIASES.get(arguments[0], arguments[0]) in _CALLERS_COMMANDS or flagged


@cache
def _command(name: str) -> click.Command:
    module = importlib.import_module(f"{__package__}.{_MODULES[name]}")
    commands = (value for value in vars(module).values() if isinstance(value, click.Command))
    command = next(command for command in commands if command.name == name)
    command.epilog = command.epilog or examples(name)
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = ALIASES.get(cmd_name, cmd_name)
        return _command(name) if name in _MODULES else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, modules in COMMANDS.items():
            commands = map(_command, " ".join(modules.values()).split())
            if rows := [(f"{c.name:10}", c.get_short_help_str(100)) for c in commands if not c.hidden]:
                with formatter.section(heading):
                    formatter.write_dl(rows)


@click.group(
    cls=_Commands,
    options_metavar="",
    subcommand_metavar="[QUERY | COMMAND [ARGS]...]",
    context_settings={"help_option_names": _HELP},
    epilog=examples(""),
)
def deja() -> None:
    """One private, local memory for all your coding agents.

    Alone on a terminal, deja opens a full-screen search. Words that are no command are searched for.
    `deja COMMAND --help` tells more.
    """


def command_line(arguments: Sequence[str]) -> list[str]:
    """The same line with its command spelled out."""
    first, *rest = arguments
    if first in _HELP:
        return ["--help"]
    if first == "help" and (not rest or (rest[0] in _NAMES and len(rest) == 1)):
        return command_line([*rest, "--help"])
    return [ALIASES.get(first, first), *rest] if first in _NAMES else ["search", first, *rest]


def help_page(names: Sequence[str], width: int | None) -> str:
    """That of deja, or of the command that `names` lead to."""
    context = click.Context(
        deja, info_name="deja", terminal_width=_page_width(width), **deja.context_settings
    )
    for name in names:
        assert isinstance(context.command, click.Group)
        command = context.command.get_command(context, name)
        assert command
        context = click.Context(command, context, name)
    return context.get_help()


def run(arguments: Sequence[str], console: Console) -> int:
    """Run a command line. Return the exit status: 0, or 1 after one line that says what went wrong."""
    try:
        return _dispatch(arguments, console) if arguments else _alone(console)
    except click.exceptions.NoArgsIsHelpError as error:
        console.print(error.format_message())
        return 0
    except click.ClickException as error:
        explained = isinstance(error, click.MissingParameter) or getattr(error, "possibilities", None)
        hint = "" if explained else search_hint(arguments)
        message = " ".join(error.format_message().split())
        console.say(f"{message.rstrip('.')}; {hint}" if hint else message)
    except click.Abort, KeyboardInterrupt:
        console.say("interrupted")
    except DejaError as error:
        console.say(str(error))
    except BrokenPipeError:
        raise
    except Exception as error:
        console.crashed = True
        if console.settings.switch("DEJA_DEBUG"):
            raise
        console.say(f"{type(error).__name__}: {str(error).partition(chr(10))[0]} (DEJA_DEBUG=1 shows where)")
    return 1


def _dispatch(arguments: Sequence[str], console: Console, *, retry: bool = True) -> int:
    line = command_line(arguments)
    # Hooks ignore every flag that they do not know, so click would run them.
    if line[-1] in _HELP and len(line) <= 2:
        console.print(help_page(line[:-1], console.style.width))
        return 0
    hint = None if arguments[0] in _NAMES else check_spelling(arguments[0], _NAMES)
    # click's `main` would read the process's own variables, and turn a closed pipe into a failure.
    width = _page_width(console.style.width)
    try:
        with deja.make_context("deja", list(line), obj=console, terminal_width=width) as context:
            status = deja.invoke(context)
    except click.exceptions.Exit as ending:
        return ending.exit_code
    except Exception as error:
        if not (retry and "memory" in vars(console) and console.memory.recovers_from(error)):
            raise
        return _dispatch(arguments, console, retry=False)
    if hint and len(arguments) == 1 and console.style.width:
        console.say(hint)
    if console.first_build and not status and "--quiet" not in line:
        console.welcome(line[0])
    return status if isinstance(status, int) else 0


def _alone(console: Console) -> int:
    from . import completion, screen

    if console.settings.text(completion.VARIABLE):
        return completion.answer(console, deja)
    line = screen.open_screen(console) if screen.is_wanted(console) else ["--help"]
    return _dispatch(line, console) if line else 0


def _page_width(terminal: int | None) -> int:
    return max(38, min(terminal or 80, 102) - 2)

"""The five commands that agents run as hooks. They succeed whatever they are given."""

import click
from deja_hookspecs import Moment, as_object

from deja_host.errors import DejaError

from .console import Console, pass_console

_OFF = ("off", "0", "false", "no")


def _hook(moment: Moment) -> click.Command:
    lenient = {"resilient_parsing": True, "ignore_unknown_options": True, "allow_extra_args": True}

    @click.command(moment.value, hidden=True, context_settings=lenient)
    @click.option("--harness")
    @click.option("--plain", is_flag=True)
    @pass_console
    def command(console: Console, harness: str | None, plain: bool) -> None:
        try:
            _answer(console, moment, harness and harness.strip().lower(), bool(plain))
        except DejaError as error:
            console.say(str(error))
        except Exception as error:
            console.crashed = True
            console.say(
                f"the hook failed: {error!r}" if console.settings.text("DEJA_DEBUG") else "the hook failed"
            )

    return command


def _answer(console: Console, moment: Moment, harness: str | None, plain: bool) -> None:
    from deja_host.hooks import dialects
    from deja_host.hooks.delivery import respond

    settings, reply = console.settings, ""
    payload = as_object(console.read().removeprefix("\ufeff"))
    if (dialect := dialects.dialect_for(settings, harness, payload, plain=plain)) is None:
        return
    try:
        if (mode := settings.text("DEJA_RECALL").lower()) in _OFF:
            return
        if mode not in ("", "safe", "aggressive"):
            console.say(f"DEJA_RECALL is {mode!r} and counts as safe; set it to safe, aggressive or off")
        event = dialects.read(dialect, moment, payload, settings)
        text = respond(console.memory, dialect, event, aggressive=mode == "aggressive")
        reply = text and dialect.reply(event, text)
    finally:
        console.print(reply or dialect.silence)


hook_context, hook_prompt, hook_tool, hook_tool_after, hook_precompact = map(_hook, Moment)

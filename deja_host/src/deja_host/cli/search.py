"""`deja search`, which is also what a line without a command means."""

import click

from deja_host.gate import Filters
from deja_host.operations import search as operation
from deja_host.operations.sessions import has_history
from deja_host.rank.hits import Tier
from deja_host.rank.query import MAX_QUERY_CHARACTERS
from deja_host.render import wire
from deja_host.render.hits import ranking_text

from .console import Console, pass_console
from .options import filter_options, json_option, role_option
from .store import say_no_history, say_withheld


@click.command()
@click.argument("query", nargs=-1)
@filter_options()
@role_option
@click.option("--re", "regex", is_flag=True, help="QUERY is a regular expression (RE2 syntax, any case).")
@click.option(
    "--limit", type=click.IntRange(1, 100), help=f"How many sessions  [default: {operation.DEFAULT_LIMIT}]"
)
@click.option("--all", "every", is_flag=True, help="Every matching session.")
@click.option("--no-embed", is_flag=True, help="Go by the words alone, even if a model is set up.")
@click.option("--explain", is_flag=True, help="Show each signal's share of the score.")
@json_option
@pass_console
def search(
    console: Console,
    query: tuple[str, ...],
    filters: Filters,
    role: str | None,
    regex: bool,
    limit: int | None,
    every: bool,
    no_embed: bool,
    explain: bool,
    as_json: bool,
) -> None:
    """Find sessions by what was said or done in them.

    All words must occur in one message, and a phrase in double quotes as it stands. When nothing matches,
    deja looks more widely and says how. The commands, files, edits and tool output of a session are searched
    with --role. Put -- before a query that starts with a dash; a lone - reads the query from standard input.
    """
    text = console.read(MAX_QUERY_CHARACTERS + 1) if query == ("-",) else " ".join(query)
    limit = limit or (1 << 30 if every else None)
    request = operation.Request(
        text=text, filters=filters, role=role, regex=regex, limit=limit, embed=not no_embed
    )
    answer = operation.search(console.memory, request)
    ranking, withheld = answer.ranking, operation.withheld(console.memory, request)
    if as_json:
        reasons = wire.optional(
            hidden_by_filters=answer.hidden_by_filters,
            other_roles=answer.other_roles,
            policy_withheld=withheld,
        )
        console.print(
            wire.document(**wire.ranking_json(ranking, console.instance, explain=explain), **reasons)
        )
    if not ranking.confident:
        _say_why_not(console, answer)
    elif ranking.tier is Tier.CLOSE and (ignored := ranking.hits[0].ignored):
        console.say(
            f"ignoring {' and '.join(map(repr, ignored))}: no message has that together with the rest"
        )
    if not as_json:
        console.print(ranking_text(ranking, console.style, explain=explain))
        if ranking.confident and ranking.total > len(ranking.hits):
            console.say(f"{len(ranking.hits)} of {ranking.total:,} sessions; --limit or --all shows more")
    if withheld:
        say_withheld(console, withheld, "matching session")
    for reason in ranking.unsearched:
        console.say(f"not fully searched: {reason}")


def _say_why_not(console: Console, answer: operation.Answer) -> None:
    nearest = "; these sessions are only the nearest" if answer.ranking.hits else ""
    if answer.hidden_by_filters:
        console.say(f"no match within these filters, but there is one without them{nearest}")
    elif answer.ranking.hits or has_history(console.memory):
        console.say(f"no match{' in the conversation' * bool(answer.other_roles)}{nearest}")
    else:
        say_no_history(console)
    if answer.other_roles:
        console.say("it does match with " + " or ".join(f"--role {role}" for role in answer.other_roles))

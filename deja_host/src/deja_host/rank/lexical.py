"""Ranking by words: as typed first, and then ever more widely."""

from collections.abc import Sequence

from deja_host.store.database import Database, Row
from deja_host.store.model import SPEECH_ROLES
from deja_host.text.dates import Hint, read_hint

from .hits import TITLE, Hit, Ranking, Tier
from .leaders import Leader, measures, read_leaders
from .matching import Level, Matcher, matching
from .query import MAX_WORDS, Query, parse_query

#: What an ordinary search looks at.
CONVERSATION = (*SPEECH_ROLES, TITLE)

# So many sessions beyond the limit are read, since their passages may still lift them.
_MARGIN = 8
_TIERS = [Tier.EXACT, Tier.STEMMED, Tier.CLOSE, Tier.CLOSE, Tier.RELEVANCE]


def rank_words(database: Database, text: str, roles: Sequence[str], limit: int, now: int) -> Ranking:
    with matching(database, roles, limit) as matcher:
        return _rank_words(matcher, text, limit, now)


def _rank_words(matcher: Matcher, text: str, limit: int, now: int) -> Ranking:
    hint = read_hint(text, now) if '"' not in text else None
    # Words that name a time are taken at face value first. Only if that finds nothing are they a hint.
    query = parse_query(text, [hint.words if parse_query(hint.rest).slots else text] if hint else [])
    level = matcher.words(query, respell=not hint)
    if hint and level > Level.FORMS:
        query = parse_query(hint.rest)
        if not query.slots:
            query = parse_query("")
        level = matcher.words(query) if query.slots else matcher.every_session()
    else:
        hint = None
    pattern = None if query.slots else next(iter(query.phrases), None)
    return rank_leaders(matcher, query, leading(matcher, query, level, limit, hint), limit, now, pattern)


def rank_pattern(database: Database, pattern: str, roles: Sequence[str], limit: int, now: int) -> Ranking:
    with matching(database, roles, limit) as matcher:
        query, level = parse_query(""), matcher.pattern(pattern)
        return rank_leaders(matcher, query, leading(matcher, query, level, limit), limit, now, pattern)


def matches_in_full(database: Database, text: str, roles: Sequence[str], *, regex: bool) -> bool:
    with matching(database, roles) as matcher:
        level = matcher.pattern(text) if regex else matcher.words(parse_query(text), respell=False)
    return level <= Level.FORMS


def weigh(database: Database, query: Query) -> tuple[bool, list[Row]]:
    """Whether a turn has all the words, and the rows of `weights.sql` for them."""
    with matching(database, CONVERSATION) as matcher:
        return matcher.words(query, respell=False) <= Level.FORMS, matcher.weights


def leading(matcher: Matcher, query: Query, level: Level, limit: int, hint: Hint | None = None) -> list[Row]:
    """The rows of `leaders.sql` for what `matcher` has just matched, at best at `level`."""
    if level == Level.NOTHING:
        return []
    rows = matcher.database.rows(
        "rank/leaders",
        **matcher.bm25,
        keywords=not hint and not query.sentence,
        precise=len(query.slots) < 2 or bool(query.phrases) or matcher.bulky,
        literals=bool(query.literals),
        hint_start=hint and hint.start,
        hint_end=hint and hint.end,
        leaders=limit + _MARGIN,
    )
    for row in rows:
        # Beside a full match, a passage with some of the words says nothing more.
        worst = max(row["level"], Level.FORMS) if row["level"] <= Level.SPELLING else Level.SOME_WORDS
        row["passages"] = [passage for passage in row["passages"] if passage["level"] <= worst]
    return rows


def rank_leaders(
    matcher: Matcher, query: Query, rows: Sequence[Row], limit: int, now: int, pattern: str | None = None
) -> Ranking:
    """Read and score the rows of `leading`."""
    unsearched = []
    if query.shortened:
        unsearched.append(f"only the first {MAX_WORDS} words were searched for")
    if matcher.stopped_early:
        unsearched.append("only the newest of the many matches were read; add a word or a filter")
    if not rows:
        return Ranking([], 0, tuple(unsearched))
    leaders = {leader.session.session: leader for leader in read_leaders(matcher, rows)}
    measured = measures(list(leaders.values()), matcher)
    scored = matcher.database.rows(
        "rank/score",
        leaders=measured,
        any_note=any(row["is_note"] for row in measured),
        sessions=matcher.weights[0]["sessions"],
        now=now,
    )
    best = leaders[scored[0]["session"]].row
    if best["asked_level"] <= Level.SPELLING:
        worst = max(best["asked_level"], bool(query.literals))
    else:  # Behind a full match, sessions that only share some words are noise.
        worst = Level.SPELLING if best["level"] <= Level.SPELLING else Level.SOME_WORDS
    listed = [row for row in scored if leaders[row["session"]].row["level"] <= worst][:limit]
    hits = [_hit(leaders[row["session"]], row, query, matcher) for row in listed]
    counted = Level.MOST_WORDS if best["level"] == Level.MOST_WORDS else worst
    total = sum(count for level, count in best["levels"].items() if level <= counted)
    return Ranking(hits, max(total, len(hits)), tuple(unsearched), pattern)


def _hit(leader: Leader, scored: Row, query: Query, matcher: Matcher) -> Hit:
    row, variants = leader.row, {}
    for number, slot in enumerate(query.slots):
        found = {word for word in leader.words if number in matcher.forms[word]}
        others = found - {slot.word, slot.whole}
        if others and (others == found or row["level"] == Level.FORMS):
            variants[slot.word] = sorted(others)
    filled = row["passages"][0]["slots"]
    return Hit(
        leader.session,
        _TIERS[row["level"]],
        scored["score"],
        row["count"],
        leader.passages,
        {name: scored[name] for name in list(scored)[2:] if abs(scored[name]) > 1e-9},
        leader.words,
        variants,
        [slot.word for number, slot in enumerate(query.slots) if not filled >> number & 1],
        row["coverage"],
        row["session_coverage"],
        row["strict"] and bool(query.slots),
    )

"""Reading the leaders' best passages for what the index cannot tell: which words are neighbours."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from attrs import frozen

from deja_host.notes.file import HARNESS as NOTES
from deja_host.store.database import Row
from deja_host.store.session import Message, SessionInfo, describe
from deja_host.text.terms import terms

from .hits import TITLE
from .matching import Matcher

# Without a given title, so much of the first prompt says what a session is about.
_TITLE_CHARACTERS = 100


@frozen
class Leader:
    #: From `leaders.sql`.
    row: Row
    session: SessionInfo
    passages: list[Message]
    #: The terms of the passages that fill a slot.
    words: frozenset[str]
    #: For each slot, how often its word comes just before that of the next slot.
    pairs: Counter[int]


def read_leaders(matcher: Matcher, rows: Sequence[Row]) -> list[Leader]:
    rids = [passage["rid"] for row in rows for passage in row["passages"]]
    found = matcher.database.rows("rank/passages", rids=rids, bulky=matcher.bulky)
    messages = {row.pop("rid"): Message(**row) for row in found}
    sessions = describe(matcher.database, [row["session"] for row in rows])
    leaders = []
    for row, session in zip(rows, sessions, strict=True):
        title = Message(0, TITLE, session.title, session.started)
        passages = [messages.get(passage["rid"], title) for passage in row["passages"]]
        leaders.append(Leader(row, session, passages, *_read(passages, matcher.forms)))
    return leaders


def _read(
    passages: Sequence[Message], forms: Mapping[str, Sequence[int]]
) -> tuple[frozenset[str], Counter[int]]:
    words: set[str] = set()
    pairs: Counter[int] = Counter()
    for passage in passages if forms else ():
        held = [(n, word) for n, word in enumerate(terms(passage.text.encode()).split()) if word in forms]
        words.update(word for _, word in held)
        for (here, first), (there, second) in pairwise(held):
            if there == here + 1:
                pairs.update(slot for slot in forms[first] if slot + 1 in forms[second])
    return frozenset(words), pairs


def measures(leaders: Sequence[Leader], matcher: Matcher) -> list[Row]:
    """What `score.sql` needs to know of each leader."""
    holders = Counter(slot for leader in leaders for slot in leader.pairs)
    rows = []
    for leader in leaders:
        session = leader.session
        head = terms(session.title[:_TITLE_CHARACTERS].encode()).split()
        titled = {slot for word in head for slot in matcher.forms.get(word, ())}
        is_note = session.harness == NOTES
        names = (
            "session",
            "class",
            "updated",
            "scale",
            "session_words",
            "best_turn",
            "time_hint",
            "concluded",
        )
        rows.append(
            {name: leader.row[name] for name in names}
            | {
                "pairs": [{"times": times, "holders": holders[slot]} for slot, times in leader.pairs.items()],
                "title": sum(matcher.weights[slot]["share"] for slot in sorted(titled)),
                "about": (is_note and session.parent) or session.name,
                "is_note": is_note,
                "gave_up": session.gave_up,
                "lifecycle": session.lifecycle,
                "reused": session.reused,
            }
        )
    return rows

"""Whether history has an answer to a prompt. It mostly has none, so the cheapest checks come first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import log

from attrs import frozen
from deja_hookspecs import Role

from deja_host.gate import Filters
from deja_host.notes.file import HARNESS as NOTES
from deja_host.rank.attempts import mark_earlier_attempts
from deja_host.rank.hits import Hit
from deja_host.rank.lexical import CONVERSATION, leading, rank_leaders
from deja_host.rank.matching import Level, Matcher, matching
from deja_host.rank.query import Query, Slot
from deja_host.store.database import Database, Row
from deja_host.store.session import Message
from deja_host.text.everyday import is_everyday
from deja_host.text.stance import is_telling, sentences
from deja_host.text.terms import words
from deja_host.work.queries import rows

from .memory import Memory

#: The share of a prompt's weight that a session must hold.
CLOSE_ENOUGH = 0.45
# Rarity is judged as if there were so many more sessions, on other topics. Without them, every word of a
# tiny history would look common.
_OTHER_SESSIONS = 20
# A word is rare if at most this share of the sessions has it.
_RARE = 0.1
# What an everyday word weighs, at most. A rare word weighs about 4.
_EVERYDAY_WEIGHT = 0.5
# A passage with this share of all the prompt's words says the same again.
_RESTATED = 0.8
# A rare word that is this long, or mixes letters and digits, is more likely a name than a turn of phrase.
_NAME = re.compile(r"\w{9}|\d\D|\D\d")
# Reading a session's passages hardly ever lifts it past one that stands twice as high by the index.
_RIVAL = 0.5
_CANDIDATES, _MOST_SHOWN = 3, 2
_ASK_CHARACTERS, _MOST_WORDS = 400, 32
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


@frozen
class Precedent:
    hit: Hit
    #: The prompt's words that led to it.
    terms: list[str]
    #: What was asked then, and the answer, if there was one.
    asked: Message | None
    answer: Message | None


def asks(prompt: str) -> list[list[str]]:
    """The words of each part that may say what is wanted. Chat and routine orders have no such part.

    A long prompt is mostly pasted text, and the request stands before or after that.
    """
    if len(prompt) <= _ASK_CHARACTERS:
        return [found] if (found := _topical(prompt)) else []
    paragraphs = re.split(r"\n\s*\n", _FENCED.sub("\n\n", prompt).strip())
    opening = next(filter(None, map(_topical, "\n".join(paragraphs).split("\n", 5)[:5])), [])
    closing = _topical(paragraphs[-1]) if len(paragraphs[-1]) <= _ASK_CHARACTERS // 2 else []
    return [found for found in (opening, closing * (closing != opening)) if found]


def precedents(memory: Memory, ask: Sequence[str], filters: Filters) -> list[Precedent]:
    """The best first."""
    with matching(memory.view(filters), CONVERSATION) as matcher:
        return _precedents(matcher, ask, memory.settings.now)


def _precedents(matcher: Matcher, ask: Sequence[str], now: int) -> list[Precedent]:
    query = Query(tuple(map(Slot, ask)), (), (), True, False)
    if (level := matcher.words(query, respell=False)) is Level.NOTHING:
        return []
    holders = {word: row["holders"] for word, row in zip(ask, matcher.weights, strict=True) if row["holders"]}
    scale = _Scale(ask, holders, matcher.weights[0]["sessions"] + _OTHER_SESSIONS)
    # No session can hold more than all of them do.
    if not (scale.share(scale.known) >= CLOSE_ENOUGH and scale.is_specific(scale.known)):
        return []
    leaders = leading(matcher, query, level, _CANDIDATES)
    if not (near := {row["session"]: row["standing"] for row in leaders if scale.is_close(row["passages"])}):
        return []
    # A near session that others outrank is mostly chance, so its rivals are ranked with it.
    rivals = [row for row in leaders if row["standing"] >= _RIVAL * min(near.values())]
    hits = rank_leaders(matcher, query, rivals, _CANDIDATES, now).hits
    close = [hit for hit in hits if hit.session.session in near and (hit.session.turns > 1 or _is_note(hit))]
    if not any(scale.is_specific(scale.known.difference(hit.ignored)) for hit in close):
        return []
    mark_earlier_attempts(close)
    # A judged session carries its note with it.
    names = {hit.session.name for hit in close}
    shown = [hit for hit in close if not (_is_note(hit) and hit.session.parent in names)][:_MOST_SHOWN]
    return list(_exchanges(matcher.database, shown, [word for word in holders if word in scale.topics]))


def _is_note(hit: Hit) -> bool:
    return hit.session.harness == NOTES


def _topical(text: str) -> list[str]:
    found = (word for whole, parts in words(text[:_ASK_CHARACTERS]) for word in parts or [whole])
    distinct = list(dict.fromkeys(found))[:_MOST_WORDS]
    return [] if all(map(is_everyday, distinct)) else distinct


class _Scale:
    """Weighs a prompt's words by rarity. One that history lacks weighs most: it marks a new subject."""

    def __init__(self, ask: Sequence[str], holders: Mapping[str, int], sessions: int) -> None:
        self.known = set(holders)
        self.topics = {word for word in ask if not is_everyday(word)}
        self.rare = {word for word in self.topics & self.known if holders[word] <= _RARE * sessions}
        rarity = {word: log((sessions + 1) / (holders.get(word, 0) + 0.5)) for word in ask}
        self.weights = {w: r if w in self.topics else min(r, _EVERYDAY_WEIGHT) for w, r in rarity.items()}

    def share(self, held: set[str]) -> float:
        return sum(self.weights[word] for word in held) / sum(self.weights.values())

    def is_close(self, passages: Sequence[Row]) -> bool:
        """By the words that a session's best passage holds, and those that its few best hold together."""
        held = [{w for n, w in enumerate(self.weights) if passage["slots"] >> n & 1} for passage in passages]
        return (self.share(held[0]) + self.share(set().union(*held))) / 2 >= CLOSE_ENOUGH

    def is_specific(self, held: set[str]) -> bool:
        """One word in common is chance, and so are two that the whole project uses. It takes three clues."""
        rare = held & self.rare
        named = self.topics <= held and any(map(_NAME.search, rare))
        restated = len(held) >= max(4, _RESTATED * len(self.weights))
        return len(held & self.topics) + len(rare) + named + restated >= 3


def _exchanges(database: Database, hits: Sequence[Hit], terms: list[str]) -> Iterator[Precedent]:
    questions = [h for h in hits if h.passages[0].role != Role.ASSISTANT and not _is_note(h)]
    places = {hit.session.session: hit.passages[0].position for hit in questions}
    said = rows(database, "turn", sessions=list(places), positions=list(places.values())) if places else []
    for hit in hits:
        best, matched = hit.passages[0], [word for word in terms if word not in hit.ignored]
        if hit not in questions:
            yield Precedent(hit, matched, None, best)
            continue
        replies = [
            Message(row["position"], row["role"], row["text"])
            for row in reversed(said)
            if row["session"] == hit.session.session and row["role"] == Role.ASSISTANT
        ]
        # An agent's first reply says only what it will do, and so does one that ends in a colon.
        replies.sort(key=lambda reply: reply.text.rstrip().endswith(":"))
        telling = (reply for reply in replies if any(map(is_telling, sentences(reply.text[:4000]))))
        yield Precedent(hit, matched, best, next(telling, next(iter(replies), None)))

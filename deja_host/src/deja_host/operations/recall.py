"""A project's documents and its conversations in one ranking."""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from deja_host.documents.discovery import Library
from deja_host.documents.markdown import Document, Section
from deja_host.documents.matching import Counted, Forms, corpus, holds, scores, slot_counts, word_forms
from deja_host.errors import DejaError
from deja_host.gate import Filters
from deja_host.rank.hits import Hit, Ranking, Tier
from deja_host.rank.lexical import weigh
from deja_host.rank.query import MAX_WORDS, Query, parse_query
from deja_host.status import Code, Status
from deja_host.store.database import Database
from deja_host.store.session import SessionInfo, describe
from deja_host.text.terms import terms

from .memory import Memory
from .project import Scope, check_history, library
from .search import Request, find

MAX_QUERY_CHARACTERS = 2000

_WINDOW = 15
# What is left of the score of a document's next section, and of a weak match in a retired document.
_SAME_DOCUMENT, _RETIRED = 0.7, 0.5


@frozen
class Passage:
    document: Document
    section: Section


@frozen
class Match:
    source: Hit | Passage
    #: It holds every word.
    strong: bool
    #: The words of the query that it holds, and the forms in which it does.
    matched: list[str]
    words: frozenset[str]
    #: It holds the query's identifiers and paths as they were typed.
    literal: bool = True
    score: float = 0.0
    #: The best section of the document that replaces a superseded one.
    replacement: Passage | None = None


@frozen
class Recall:
    matches: list[Match]
    #: How many there are in all, and how many of them come before these.
    total: int
    offset: int
    status: Status


@frozen
class Family:
    """A session's hit, with those of the subagent runs that were folded into it."""

    session: SessionInfo
    hits: list[Hit]


def recall(memory: Memory, text: str, scope: Scope, filters: Filters, limit: int, offset: int = 0) -> Recall:
    """`filters` narrows the conversations within the project. Weak matches come only if none is strong."""
    status = Status()
    if not text.strip():
        raise DejaError('nothing to recall; try `deja mem recall "callback retries"`')
    query = parse_query(kept := text[:MAX_QUERY_CHARACTERS])
    if query.shortened or kept != text:
        reason = f"only the first {MAX_WORDS} words or {MAX_QUERY_CHARACTERS:,} characters were searched for"
        status.add(Code.QUERY_TRUNCATED, reason)
    filters = evolve(filters, folder=scope.folder)
    database, shelf = memory.view(filters), library(memory, scope, status)
    check_history(memory, filters.harness, status)
    documents = tuple(shelf.documents.values())
    forms = word_forms(database, query, corpus(documents)[0])
    found = list(_sections(query, forms, documents))
    # Some more than the page, so that the order does not depend on where a page ends.
    wanted = _WINDOW * (1 + (offset + limit) // _WINDOW)
    said, weights = weigh(database, query)
    # Beside a strong match the weak ones are not shown, and they are the slowest to find.
    settled = not said and any(match.strong for match, _ in found)
    ranking = Ranking([]) if settled else find(memory, Request(text=kept, filters=filters, limit=wanted))
    found += _turns(database, query, ranking.hits)
    strong = any(match.strong for match, _ in found)
    found = [(match, counted) for match, counted in found if match.strong or not strong]
    scored = zip(found, scores(database, [counted for _, counted in found], documents, weights), strict=True)
    matches = _merged([evolve(match, score=score) for (match, _), score in scored])
    heard = sum(isinstance(match.source, Hit) for match in matches)
    unread = ranking.total - heard if heard == wanted else 0
    page = [_with_replacement(match, shelf, forms, status) for match in matches[offset : offset + limit]]
    return Recall(page, len(matches) + unread, offset, status)


def conversations(memory: Memory, request: Request, *, fold: bool = False) -> tuple[list[Family], int]:
    """The sessions that match, and how many more do. With `fold`, a subagent run counts for its parent."""
    ranking = find(memory, request)
    hits = [hit for hit in ranking.hits if hit.tier is not Tier.RELEVANCE]
    elders: dict[int, SessionInfo] = {}
    if fold and hits:
        database = memory.view()
        rows = database.rows("operations/parents", sessions=[hit.session.session for hit in hits])
        parents = describe(database, [row["elder"] for row in rows])
        elders = {row["session"]: parent for row, parent in zip(rows, parents, strict=True)}
    families: dict[int, Family] = {}
    for hit in hits:
        head = elders.get(hit.session.session, hit.session)
        families.setdefault(head.session, Family(head, [])).hits.append(hit)
    return list(families.values()), ranking.total - len(hits) if hits else 0


def _near_enough(query: Query, filled: int) -> bool:
    """One word of several is chance."""
    return 2 * filled >= len(query.slots) or filled >= 3


def _turns(database: Database, query: Query, hits: Sequence[Hit]) -> Iterator[tuple[Match, Counted]]:
    turns = [Counter(terms(hit.passages[0].text.encode()).split()) for hit in hits]
    forms = word_forms(database, query, set().union(*turns))
    for hit, counts in zip(hits, turns, strict=True):
        slots = slot_counts(forms, counts)
        if hit.tier is not Tier.RELEVANCE or _near_enough(query, len(slots)):
            strong = hit.tier in (Tier.EXACT, Tier.STEMMED, Tier.ERROR)
            literal = hit.tier in (Tier.EXACT, Tier.ERROR) or holds(query.literals, hit.passages[0].text)
            matched = [query.slots[slot].word for slot in sorted(slots)]
            yield Match(hit, strong, matched, hit.words, literal), Counted(slots, counts.total())


def _sections(query: Query, forms: Forms, documents: Sequence[Document]) -> Iterator[tuple[Match, Counted]]:
    words = frozenset(forms)
    for number, document in enumerate(documents):
        held = {word: slots for word, slots in forms.items() if word in document.vocabulary}
        if not _near_enough(query, len({slot for slots in held.values() for slot in slots})):
            continue
        # The words of a title match in every section below it, and one such match is enough.
        seen: set[frozenset[int]] = set()
        for section in [s for s in document.sections if s.body] or document.sections[:1]:
            slots = slot_counts(held, section.counts, section.inherited)
            own = frozenset(slot for slot, tf in slots.items() if tf >= 1)
            if not _near_enough(query, len(slots)) or (query.slots and not own and own in seen):
                continue
            text = f"{document.path}\n{document.title}\n{section.text}"
            if holds(query.phrases, text):
                seen.add(own)
                matched = [query.slots[slot].word for slot in sorted(slots)]
                strong, literal = len(slots) == len(query.slots), holds(query.literals, text)
                match = Match(Passage(document, section), strong, matched, words, literal)
                yield match, Counted(slots, section.length, number)


def _merged(matches: Sequence[Match]) -> list[Match]:
    """Conversations keep the order of the search, which knows more of them than one turn's words."""
    ranked: list[tuple[tuple[bool, bool, float], Match]] = []
    places: Counter[Document] = Counter()
    for match in sorted(matches, key=lambda match: (not match.literal, -match.score)):
        score, retired = match.score, False
        if isinstance(source := match.source, Passage):
            retired = source.document.status is not None
            score *= _SAME_DOCUMENT ** places[source.document] * (_RETIRED if retired else 1)
            places[source.document] += 1
        ranked.append(((not match.literal, retired and match.strong, -score), match))
    heard = (match for match in matches if isinstance(match.source, Hit))
    ranked.sort(key=lambda pair: pair[0])
    return [next(heard) if isinstance(match.source, Hit) else match for _, match in ranked]


def _with_replacement(match: Match, shelf: Library, forms: Forms, status: Status) -> Match:
    if isinstance(match.source, Hit):
        return match
    current = shelf.replacement(match.source.document, status)
    if not current or not current.sections:
        return match
    best = max(current.sections, key=lambda s: (bool(s.body), len(slot_counts(forms, s.counts))))
    return evolve(match, replacement=Passage(current, best))

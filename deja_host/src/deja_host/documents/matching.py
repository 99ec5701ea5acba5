"""Matching and scoring text that is in no index, with the terms, stems and weights of a search."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from attrs import frozen

from deja_host.rank.query import Query
from deja_host.store.database import Database, Row
from deja_host.text.english import IRREGULAR
from deja_host.text.patterns import compiled

from .markdown import Document

#: For each word of some text that matches, the slots of the query that it fills.
Forms = Mapping[str, Sequence[int]]

# A word of the path or of a heading above counts as so much of one in the section.
_INHERITED = 0.5


@frozen
class Counted:
    """How often a passage holds each slot's word."""

    slots: Mapping[int, float]
    length: int
    #: Its document's number; None for a turn.
    document: int | None = None


def word_forms(database: Database, query: Query, vocabulary: Iterable[str]) -> Forms:
    typed = [(n, word) for n, slot in enumerate(query.slots) for word in (slot.word, slot.whole) if word]
    # Stemming leaves the start of a word alone, so most words need not be looked at.
    starts = tuple({form[:2] for _, word in typed for form in (word, IRREGULAR.get(word, word))})
    candidates = " ".join(word for word in vocabulary if word.startswith(starts) or word in IRREGULAR)
    if not (typed and candidates):
        return {}
    database.load_fts()
    slots, words = zip(*typed, strict=True)
    forms: dict[str, list[int]] = {}
    for slot, word in database.run(
        "documents/forms", slots=slots, words=words, candidates=candidates
    ).fetchall():
        forms.setdefault(word, []).append(slot)
    return forms


def slot_counts(
    forms: Forms, counts: Counter[str], inherited: frozenset[str] = frozenset()
) -> dict[int, float]:
    filled: dict[int, float] = {}
    for word, slots in forms.items():
        if tf := counts.get(word) or _INHERITED * (word in inherited):
            for slot in slots:
                filled[slot] = filled.get(slot, 0) + tf
    return filled


def holds(patterns: Sequence[str], text: str) -> bool:
    """Whether `text` matches each of a query's phrases, or literals."""
    return all(compiled(_unaccented(pattern)).search(_unaccented(text)) for pattern in patterns)


def scores(
    database: Database, passages: Sequence[Counted], documents: Sequence[Document], weights: Sequence[Row]
) -> list[float]:
    """`weights` are those of a search for the same words."""
    counts = [
        {"passage": number, "document": passage.document, "slot": slot, "tf": tf, "length": passage.length}
        for number, passage in enumerate(passages)
        for slot, tf in passage.slots.items()
    ]
    rows = database.run(
        "documents/score",
        counts=counts,
        weights=weights,
        documents=len(documents),
        section_length=corpus(tuple(documents))[1],
    ).fetchall()
    found = dict(rows)
    return [found.get(number, 0.0) for number in range(len(passages))]


@lru_cache(2)
def corpus(documents: tuple[Document, ...]) -> tuple[frozenset[str], float]:
    """All their words, and the mean length of their sections."""
    lengths = [section.length for document in documents for section in document.sections]
    words = frozenset[str]().union(*(document.vocabulary for document in documents))
    return words, (sum(lengths) + 1) / (len(lengths) + 1)


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFD", text).translate(_ACCENTS).encode(errors="replace").decode()


_ACCENTS = dict.fromkeys(range(0x300, 0x370))
